#include <math.h>

void kernel(const float x[restrict M][N], const float *restrict gain, const float *restrict bias, float y[restrict M][N]) {
    for (int i = 0; i < M; i++) {
        float mean = 0, variance = 0;
        for (int j = 0; j < N; j++) mean += x[i][j];
        mean /= N;
        for (int j = 0; j < N; j++) variance += (x[i][j] - mean) * (x[i][j] - mean);
        float scale = 1 / sqrtf(variance / N + 1e-5f);
        for (int j = 0; j < N; j++) y[i][j] = (x[i][j] - mean) * scale * gain[j] + bias[j];
    }
}
