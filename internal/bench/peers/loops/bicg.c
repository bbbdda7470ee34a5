void kernel(const double a[restrict M][N], const double *restrict p, const double *restrict r, double *restrict q,
            double *restrict s) {
    for (int j = 0; j < N; j++) s[j] = 0;
    for (int i = 0; i < M; i++) {
        q[i] = 0;
        for (int j = 0; j < N; j++) {
            s[j] += r[i] * a[i][j];
            q[i] += a[i][j] * p[j];
        }
    }
}
