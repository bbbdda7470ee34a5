#include <math.h>

void kernel(const float x[restrict M][K], const float y[restrict N][K], float out[restrict M][N]) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
            out[i][j] = 0;
            for (int p = 0; p < K; p++) out[i][j] += (x[i][p] - y[j][p]) * (x[i][p] - y[j][p]);
            out[i][j] = sqrtf(out[i][j]);
        }
}
