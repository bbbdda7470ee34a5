#include "loops.h"

void kernel(const double a[restrict M][K], const double b[restrict K][N], double c[restrict M][N]) {
    for (int i = 0; i < M; i++) {
        for (int j = 0; j < N; j++) c[i][j] *= BETA;
        for (int p = 0; p < K; p++)
            for (int j = 0; j < N; j++) c[i][j] += ALPHA * a[i][p] * b[p][j];
    }
}
