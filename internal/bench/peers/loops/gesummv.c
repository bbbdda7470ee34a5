#include "loops.h"

void kernel(const double a[restrict M][M], const double b[restrict M][M], const double *restrict x, double *restrict y) {
    for (int i = 0; i < M; i++) {
        double ax = 0, bx = 0;
        for (int j = 0; j < M; j++) {
            ax += a[i][j] * x[j];
            bx += b[i][j] * x[j];
        }
        y[i] = ALPHA * ax + BETA * bx;
    }
}
