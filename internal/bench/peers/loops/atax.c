void kernel(const double a[restrict M][N], const double *restrict x, double *restrict y) {
    for (int j = 0; j < N; j++) y[j] = 0;
    for (int i = 0; i < M; i++) {
        double s = 0;
        for (int j = 0; j < N; j++) s += a[i][j] * x[j];
        for (int j = 0; j < N; j++) y[j] += a[i][j] * s;
    }
}
