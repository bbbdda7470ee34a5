void kernel(const double *restrict source, double ex[restrict N][K], double ey[restrict N][K], double hz[restrict N][K]) {
    for (int step = 0; step < M; step++) {
        for (int j = 0; j < K; j++) ey[0][j] = source[step];
        for (int i = 1; i < N; i++)
            for (int j = 0; j < K; j++) ey[i][j] -= 0.5 * (hz[i][j] - hz[i - 1][j]);
        for (int i = 0; i < N; i++)
            for (int j = 1; j < K; j++) ex[i][j] -= 0.5 * (hz[i][j] - hz[i][j - 1]);
        for (int i = 0; i < N - 1; i++)
            for (int j = 0; j < K - 1; j++) hz[i][j] -= 0.7 * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
    }
}
