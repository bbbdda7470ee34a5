// The twin of matVecQ4 in internal/bench/projects, for M rows of N weights.
#include <stdint.h>

struct block {
    _Float16 scale;
    uint8_t q[16];
};

void kernel(float *restrict y, const struct block *restrict w, const float *restrict x) {
    for (int row = 0; row < M; row++) {
        float sum = 0;
        for (int b = 0; b < N / 32; b++, w++) {
            float part = 0;
            for (int i = 0; i < 16; i++)
                part += ((w->q[i] & 15) - 8) * x[32 * b + i] + ((w->q[i] >> 4) - 8) * x[32 * b + i + 16];
            sum += (float)w->scale * part;
        }
        y[row] = sum;
    }
}
