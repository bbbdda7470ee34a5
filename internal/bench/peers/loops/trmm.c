#include "loops.h"

void kernel(const double a[restrict M][M], double b[restrict M][N]) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
            for (int p = i + 1; p < M; p++) b[i][j] += a[p][i] * b[p][j];
            b[i][j] *= ALPHA;
        }
}
