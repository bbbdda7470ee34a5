void kernel(const double c[restrict K][K], double a[restrict M][N][K], double *restrict sum) {
    for (int r = 0; r < M; r++)
        for (int q = 0; q < N; q++) {
            for (int p = 0; p < K; p++) {
                sum[p] = 0;
                for (int s = 0; s < K; s++) sum[p] += a[r][q][s] * c[s][p];
            }
            for (int p = 0; p < K; p++) a[r][q][p] = sum[p];
        }
}
