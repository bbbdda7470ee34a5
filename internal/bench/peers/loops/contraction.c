void kernel(const double a[restrict K][M][K], const double b[restrict K][N][K], double c[restrict M][N]) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
            c[i][j] = 0;
            for (int p = 0; p < K; p++)
                for (int q = 0; q < K; q++) c[i][j] += a[p][i][q] * b[q][j][p];
        }
}
