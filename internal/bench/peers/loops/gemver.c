#include "loops.h"

void kernel(const double *restrict u1, const double *restrict v1, const double *restrict u2, const double *restrict v2,
            const double *restrict y, const double *restrict z, double a[restrict M][M], double *restrict x,
            double *restrict w) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < M; j++) a[i][j] = a[i][j] + u1[i] * v1[j] + u2[i] * v2[j];
    for (int i = 0; i < M; i++)
        for (int j = 0; j < M; j++) x[i] += BETA * a[j][i] * y[j];
    for (int i = 0; i < M; i++) x[i] += z[i];
    for (int i = 0; i < M; i++)
        for (int j = 0; j < M; j++) w[i] += ALPHA * a[i][j] * x[j];
}
