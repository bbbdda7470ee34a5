#include "loops.h"

enum { L = M + 20 };

void kernel(const double a[restrict M][K], const double b[restrict K][N], const double c[restrict N][L],
            double ab[restrict M][N], double d[restrict M][L]) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
            ab[i][j] = 0;
            for (int p = 0; p < K; p++) ab[i][j] += ALPHA * a[i][p] * b[p][j];
        }
    for (int i = 0; i < M; i++)
        for (int j = 0; j < L; j++) {
            d[i][j] *= BETA;
            for (int p = 0; p < N; p++) d[i][j] += ab[i][p] * c[p][j];
        }
}
