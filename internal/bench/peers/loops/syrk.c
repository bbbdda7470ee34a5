#include "loops.h"

void kernel(const double a[restrict M][N], double c[restrict M][M]) {
    for (int i = 0; i < M; i++) {
        for (int j = 0; j <= i; j++) c[i][j] *= BETA;
        for (int p = 0; p < N; p++)
            for (int j = 0; j <= i; j++) c[i][j] += ALPHA * a[i][p] * a[j][p];
    }
}
