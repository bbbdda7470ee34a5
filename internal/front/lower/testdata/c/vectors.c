// Loops that an optimizer turns into reductions, masked accesses, gathers and scatters.
#include <stdint.h>

typedef float float4 __attribute__((ext_vector_type(4)));

void run(int n, const double *restrict in, double *restrict out) {
    int whole[128], order[128];
    uint8_t bytes[128];
    for (int i = 0; i < n; i++) whole[i] = in[i] * 1000, order[i] = i * 29 % n, bytes[i] = whole[i];

    int sum = 0, least = 1 << 30, bits = 0, count = 0, any = 0, last = -1;
    unsigned most = 0, product = 1;
    for (int i = 0; i < n; i++) sum += whole[i], bits ^= whole[i], product *= whole[i] | 1;
    for (int i = 0; i < n; i++) least = whole[i] < least ? whole[i] : least, most = bytes[i] > most ? bytes[i] : most;
    for (int i = 0; i < n; i++) count += in[i] > 0.5;
    for (int i = 0; i < n; i++) any = whole[i] == whole[40] + 1 ? 3 : any;
    for (int i = 0; i < n; i++) last = whole[i] > 2000 ? i : last;
    double totals[] = {sum, least, bits, count, any, last, most, product};
    for (int i = 0; i < 8; i++) *out++ = totals[i];

    for (int i = 0; i < n; i++)
        if (whole[i] > 0) out[i] = in[i] * 3;
    out += n;
    for (int i = 0; i < n; i++) out[i] = whole[i] & 1 ? in[order[i]] : -1;
    out += n;
#pragma clang loop vectorize(assume_safety)
    for (int i = 0; i < n; i++) out[order[i]] = in[i];
    out += n;
    for (int i = 0; i < n / 3; i++) out[i] = in[3 * i] - in[3 * i + 2];
    out += n;
    for (int i = 0; i < n; i++) out[i] = in[n - 1 - i];
    out += n;
    for (int i = 0; i < n; i++) bytes[i] = bytes[i] + 100 > 255 ? 255 : bytes[i] + 100;
    for (int i = 0; i < n; i++) out[i] = bytes[i];
    out += n;

    float4 v = {in[0], in[1], in[2], in[3]};
    v = v.wzyx * v + v.xxyy;
    for (int i = 0; i < 4; i++) *out++ = v[(i + n) % 4];
    *out++ = __builtin_reduce_max(v);
    *out++ = (_Float16)in[5] * (_Float16)in[6];
}
