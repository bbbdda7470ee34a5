enum { L = M + 20 };

#define MULTIPLY(m, n, k, a, b, c)                                    \
    for (int i = 0; i < m; i++)                                       \
        for (int j = 0; j < n; j++) {                                 \
            c[i][j] = 0;                                              \
            for (int p = 0; p < k; p++) c[i][j] += a[i][p] * b[p][j]; \
        }

void kernel(const double a[restrict M][K], const double b[restrict K][N], const double c[restrict N][K],
            const double d[restrict K][L], double ab[restrict M][N], double cd[restrict N][L], double g[restrict M][L]) {
    MULTIPLY(M, N, K, a, b, ab)
    MULTIPLY(N, L, K, c, d, cd)
    MULTIPLY(M, L, N, ab, cd, g)
}
