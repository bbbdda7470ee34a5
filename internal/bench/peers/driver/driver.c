// The main program of every peer. It serves ../process.go over its standard
// input and output, in 64-bit words of the machine's byte order:
//
//   start:   threads, count, then (access, bytes, data) for each operand
//            -> length and text of the version; length 0 declines the problem
//   RESTORE  -> 0
//   RUN      warmups, calls -> nanoseconds
//   COLLECT  -> the data of each operand that is not READ
//
// It ends when its input does.
#define _POSIX_C_SOURCE 200809L
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "peer.h"

enum access { READ, WRITE, UPDATE };
enum request { RESTORE, RUN, COLLECT };
enum { MAX_OPERANDS = 16, MAX_SIZES = 16 };

static FILE *replies;
static int count, updates;
static int64_t access_of[MAX_OPERANDS], bytes_of[MAX_OPERANDS];
static void *operand[MAX_OPERANDS], *initial[MAX_OPERANDS];
static long size[MAX_SIZES];
static struct problem problem = {.size = size, .operand = operand};

static void fail(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(1);
}

static void receive(void *data, size_t bytes) {
    if (fread(data, 1, bytes, stdin) != bytes) exit(0);
}

static int64_t receive_word(void) {
    int64_t word;
    receive(&word, sizeof word);
    return word;
}

static void reply(const void *data, size_t bytes) {
    if (fwrite(data, 1, bytes, replies) != bytes || fflush(replies) != 0) exit(1);
}

static void reply_word(int64_t word) { reply(&word, sizeof word); }

static void *allocate(size_t bytes) {
    void *p;
    if (posix_memalign(&p, 64, bytes + 64) != 0) fail("out of memory");
    return p;
}

static void receive_operands(void) {
    count = receive_word();
    if (count > MAX_OPERANDS) fail("too many operands");
    for (int i = 0; i < count; i++) {
        access_of[i] = receive_word();
        bytes_of[i] = receive_word();
        operand[i] = allocate(bytes_of[i]);
        receive(operand[i], bytes_of[i]);
        if (access_of[i] != READ) initial[i] = memcpy(allocate(bytes_of[i]), operand[i], bytes_of[i]);
        updates += access_of[i] == UPDATE;
    }
}

static void restore(enum access from) {
    for (int i = 0; i < count; i++)
        if (access_of[i] >= from) memcpy(operand[i], initial[i], bytes_of[i]);
}

static int64_t nanoseconds(clockid_t clock) {
    struct timespec t;
    clock_gettime(clock, &t);
    return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

// run times calls exactly as package bench times a Go function.
static int64_t run(int64_t warmups, int64_t calls) {
    for (int64_t i = 0; i < warmups; i++) {
        peer_call(&problem);
        restore(UPDATE);
    }
    if (!updates) {
        int64_t start = nanoseconds(CLOCK_MONOTONIC);
        for (int64_t i = 0; i < calls; i++) peer_call(&problem);
        return nanoseconds(CLOCK_MONOTONIC) - start;
    }
    int64_t total = 0;
    for (int64_t i = 0; i < calls; i++) {
        if (i > 0) restore(UPDATE);
        int64_t start = nanoseconds(CLOCK_MONOTONIC);
        peer_call(&problem);
        total += nanoseconds(CLOCK_MONOTONIC) - start;
    }
    return total;
}

// settle waits for the library's threads to stop spinning, as they would take
// CPUs from the next contender. The kernel may count another thread's time only
// at a timer tick, so each wait spans one.
static void settle(void) {
    const struct timespec pause = {.tv_nsec = 11000000};
    for (int i = 0; i < 40 && problem.threads > 1; i++) {
        int64_t before = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
        nanosleep(&pause, NULL);
        if (nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - before < pause.tv_nsec / 10) return;
    }
}

int main(int argc, char **argv) {
    // Whatever a library prints must not mix with the replies.
    replies = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (argc - 1 > MAX_SIZES) fail("too many sizes");
    for (int i = 1; i < argc; i++) size[i - 1] = atol(argv[i]);
    problem.threads = receive_word();
    receive_operands();

    const char *version = peer_prepare(&problem);
    settle();
    reply_word(version ? strlen(version) : 0);
    if (!version) return 0;
    reply(version, strlen(version));

    for (;;) {
        switch (receive_word()) {
        case RESTORE:
            restore(WRITE);
            reply_word(0);
            break;
        case RUN: {
            int64_t warmups = receive_word(), calls = receive_word();
            int64_t total = run(warmups, calls);
            settle();
            reply_word(total);
            break;
        }
        case COLLECT:
            for (int i = 0; i < count; i++)
                if (access_of[i] != READ) reply(operand[i], bytes_of[i]);
            break;
        default:
            fail("unknown request");
        }
    }
}
