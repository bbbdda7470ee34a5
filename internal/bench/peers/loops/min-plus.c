#include "loops.h"

void kernel(const int a[restrict M][K], const int b[restrict K][N], int c[restrict M][N]) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++)
            for (int p = 0; p < K; p++) c[i][j] = MIN(c[i][j], a[i][p] + b[p][j]);
}
