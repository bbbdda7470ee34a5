#include <math.h>

void kernel(const float *restrict points, const float *restrict centres, float *restrict shares) {
    for (int i = 0; i < M; i++) {
        float total = 0;
        for (int c = 0; c < N; c++) {
            float d = 0;
            for (int p = 0; p < K; p++) {
                float diff = points[i * K + p] - centres[c * K + p];
                d += diff * diff;
            }
            shares[i * N + c] = expf(-d / K);
            total += shares[i * N + c];
        }
        for (int c = 0; c < N; c++) shares[i * N + c] /= total;
    }
}
