// Closed forms of sums, wide products, checked and saturating arithmetic, bit tricks.
#include <stdint.h>
#include <stdlib.h>

static double *put(double *out, uint64_t x) {
    *out++ = (uint32_t)x;
    *out++ = x >> 32;
    return out;
}

static double *put128(double *out, unsigned __int128 x) { return put(put(out, x), x >> 64); }

struct fields { int a : 5; unsigned b : 19; long c : 33; } __attribute__((packed));

void run(int n, const double *in, double *out) {
    int triangle = 0;
    long pyramid = 0;
    for (int i = 0; i < n; i++) triangle += i;
    for (long i = 0; i < (long)in[0] + 100L * n; i++) pyramid += i * i;
    out = put(put(out, triangle), pyramid);

    for (int i = 0; i + 1 < n; i++) {
        int64_t x = (uint64_t)(int64_t)(in[i] * 1e15) * 0x9e3779b97f4a7c15u, y = in[i + 1] * 1e9;
        __int128 product = (__int128)x * y;
        out = put128(out, product);
        out = put128(out, product >> 2 * i % 128);
        out = put128(out, (unsigned __int128)product << (5 * i + 1) % 128);
        out = put128(out, (unsigned __int128)product >> 3 * i % 128);
        out = put128(out, product / (x / 77 | 1) - product % (y / 3 | 1));
        out = put(out, (unsigned __int128)(uint64_t)x * (uint64_t)x % (uint64_t)(y | 1));
        out = put128(out, product < x ? product + ((__int128)0x1234 << 100) : -product);

        int narrow;
        unsigned long wide;
        long signedWide;
        *out++ = __builtin_add_overflow((int)x, (int)y, &narrow) + 2.0 * narrow;
        *out++ = __builtin_mul_overflow((int)x >> i % 32, (short)y, &narrow) + 2.0 * narrow;
        *out++ = __builtin_sub_overflow((unsigned long)x, (unsigned long)y, &wide);
        *out++ = __builtin_mul_overflow((unsigned long)x >> i % 64, (unsigned long)i, &wide);
        *out++ = __builtin_mul_overflow(x >> i % 64, wide >> 60, &signedWide);
        out = put(put(out, wide), signedWide);
        *out++ = __builtin_elementwise_add_sat((int)x, (int)y);
        *out++ = __builtin_elementwise_sub_sat((int)x, (int)y);
        *out++ = __builtin_elementwise_add_sat((unsigned)x, (unsigned)y);
        *out++ = __builtin_elementwise_sub_sat((unsigned)x, (unsigned)y);
        *out++ = (x > y) - (x < y);
        *out++ = abs((short)x) + labs(y) + __builtin_popcountl(x) + __builtin_clzl(x | 1) + __builtin_ctz(y | 256);
        out = put(out, __builtin_bswap64(x) ^ __builtin_rotateleft64(x, i));

        struct fields f = {x, y, x >> 7};
        f.b += f.a;
        *out++ = f.a + (double)f.b + f.c;
        _BitInt(11) small = (_BitInt(11))x / (_BitInt(11))(y & 62 | 1) >> (_BitInt(11))2;
        unsigned _BitInt(70) large = (unsigned _BitInt(70))x * (unsigned _BitInt(70))y;
        *out++ = small;
        out = put128(out, large - 5);
        switch (x & 7) {
        case 0: case 5: *out++ = 10; break;
        case 1: *out++ = in[i]; break;
        case 2: case 3: *out++ = -3; break;
        default: *out++ = 7;
        }
    }
}
