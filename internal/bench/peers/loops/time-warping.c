#include <math.h>

#include "loops.h"

void kernel(const double *restrict a, const double *restrict b, double *restrict distance) {
    double rows[2][N + 1];
    rows[0][0] = 0;
    for (int j = 0; j < N; j++) rows[0][j + 1] = INFINITY;
    for (int i = 0; i < M; i++) {
        const double *restrict above = rows[i & 1];
        double *restrict row = rows[~i & 1];
        row[0] = INFINITY;
        for (int j = 0; j < N; j++) {
            double best = MIN(above[j], above[j + 1]);
            row[j + 1] = fabs(a[i] - b[j]) + MIN(best, row[j]);
        }
    }
    *distance = rows[M & 1][N];
}
