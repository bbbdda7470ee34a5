#include <math.h>

#include "loops.h"

void kernel(const float q[restrict M][K], const float k[restrict N][K], const float v[restrict N][K],
            float w[restrict M][N], float out[restrict M][K]) {
    const float scale = 1 / sqrtf(K);
    for (int i = 0; i < M; i++) {
        for (int j = 0; j < N; j++) {
            float s = 0;
            for (int p = 0; p < K; p++) s += q[i][p] * k[j][p];
            w[i][j] = s * scale;
        }
        float top = w[i][0], sum = 0;
        for (int j = 0; j < N; j++) top = MAX(top, w[i][j]);
        for (int j = 0; j < N; j++) sum += w[i][j] = expf(w[i][j] - top);
        for (int j = 0; j < N; j++) w[i][j] /= sum;
        for (int p = 0; p < K; p++) {
            float s = 0;
            for (int j = 0; j < N; j++) s += w[i][j] * v[j][p];
            out[i][p] = s;
        }
    }
}
