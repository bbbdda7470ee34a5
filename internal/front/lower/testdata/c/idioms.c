// Plain code of which optimizers make library calls, tables of pointers and wide vectors.
#include <string.h>

#define OUT_OF_LINE __attribute__((noinline)) static

typedef unsigned long long u64;
typedef unsigned __int128 u128;

static const double low[] = {1, 2, 3}, middle[] = {4, 5, 6}, high[] = {7, 8, 9};
static const double *const tables[] = {low, middle + 1, high};
static const struct { int n; const double *x; } spans[] = {{3, low}, {1, high + 2}};

OUT_OF_LINE const double *choose(unsigned k) {
    switch (k) {
    case 0: return low;
    case 1: return middle + 1;
    case 2: return high;
    case 3: return low + 1;
    default: return middle;
    }
}

#define LENGTH(name, T) OUT_OF_LINE long name(const T *s) { long n = 0; while (s[n]) n++; return n; }
LENGTH(bytesBeforeZero, char)
LENGTH(intsBeforeZero, int)

OUT_OF_LINE int find(const int *x, int wanted) {
    static int copy[64];
    memcpy(copy, x, sizeof copy);
    int i = 0;
    while (i < 64 && copy[i] != wanted) i++;
    return i;
}

OUT_OF_LINE u128 dot(int n, const u64 *x) {
    u128 sum = 0;
    for (int i = 0; i < n; i++) sum += (u128)x[i] * x[i];
    return sum;
}

OUT_OF_LINE void mix(int n, const u64 *restrict x, u64 *restrict y) {
    for (int i = 0; i < n - 1; i++) {
        u128 w = (u128)(x[i] >> i % 64 >> 9) << 64 | x[i + 1] << i % 64 << 9;
        y[i] = w % (x[i] | 1) + __builtin_popcountg(w) + (__builtin_clzg(w, 128) << 8) + (__builtin_ctzg(w, 128) << 16);
    }
}

void run(int n, const double *in, double *out) {
    char bytes[n + 1];
    int ints[n + 1];
    u64 words[n], mixed[n];
    memcpy(words, in, sizeof words);
    for (int i = 0; i < n; i++) bytes[i] = ints[i] = in[i] * 2;
    bytes[n] = ints[n] = 0;
    mix(n, words, mixed);

    for (int i = 0; i < n - 9; i++) {
        const double *local[] = {high, low};
        *out++ = tables[i % 3][i % 2] + 10 * choose(i % 6)[1] + 100 * local[i % 2][2] + spans[i % 2].x[spans[i % 2].n - 1];
        *out++ = bytesBeforeZero(bytes + i) + 100 * intsBeforeZero(ints + i) + 10000 * find(ints, i - 9);
        int order = memcmp(bytes + i, bytes + i + i % 2, i % 9);
        *out++ = (order > 0) - (order < 0) + 4 * !memcmp(bytes + i, bytes + 1, i % 3);
        *out++ = mixed[i] % 1000003;

        __int128 wide;
        memcpy(&wide, words + i, sizeof wide);
        wide >>= 2 * i;
        *out++ = wide;
        *out++ = (float)wide;
        *out++ = (u128)wide;
        *out++ = (__int128)(in[i] * 0x1p70) % 1000003 + (u128)(in[i] * in[i] * 0x1p123) % 1009;
        *out++ = dot(i, words) % 1000003;
        // One bit, far below the last that a double keeps, breaks a tie.
        *out++ = ((u128)(0x20000000000001 + 2 * i) << 70) + i % 2;
    }
}
