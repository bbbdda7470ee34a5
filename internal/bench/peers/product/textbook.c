// The textbook matrix product. Polly recognizes it only with the sum in c.
void kernel(const REAL a[restrict M][K], const REAL b[restrict K][N], REAL c[restrict M][N]) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
            c[i][j] = 0;
            for (int p = 0; p < K; p++) c[i][j] += a[i][p] * b[p][j];
        }
}
