// What a peer implements. driver.c supplies main, the operands and the clock.
#ifndef PEER_H
#define PEER_H

#ifdef __cplusplus
extern "C" {
#endif

struct problem {
    int threads;
    const long *size; // the program's arguments, such as m, n and k
    void **operand;   // 64-byte aligned
};

// peer_prepare does what is not timed, such as packing weights. It returns a
// line that gives the peer's version, or NULL if it cannot take the problem.
const char *peer_prepare(const struct problem *p);

// peer_call solves the problem once.
void peer_call(const struct problem *p);

#ifdef __cplusplus
}
#endif

#endif
