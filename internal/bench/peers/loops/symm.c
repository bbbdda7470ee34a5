#include "loops.h"

void kernel(const double a[restrict M][M], const double b[restrict M][N], double c[restrict M][N]) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
            double s = 0;
            for (int p = 0; p < i; p++) {
                c[p][j] += ALPHA * b[i][j] * a[i][p];
                s += b[p][j] * a[i][p];
            }
            c[i][j] = BETA * c[i][j] + ALPHA * b[i][j] * a[i][i] + ALPHA * s;
        }
}
