#include "loops.h"

void kernel(const float x[restrict M][K], const float w[restrict N][K], const float *restrict bias, float y[restrict M][N]) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
            y[i][j] = bias[j];
            for (int p = 0; p < K; p++) y[i][j] += x[i][p] * w[j][p];
            y[i][j] = MAX(y[i][j], 0);
        }
}
