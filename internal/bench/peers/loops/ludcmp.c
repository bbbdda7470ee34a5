void kernel(const double *restrict b, double a[restrict M][M], double *restrict y, double *restrict x) {
    for (int i = 0; i < M; i++) {
        for (int j = 0; j < i; j++) {
            double w = a[i][j];
            for (int p = 0; p < j; p++) w -= a[i][p] * a[p][j];
            a[i][j] = w / a[j][j];
        }
        for (int j = i; j < M; j++) {
            double w = a[i][j];
            for (int p = 0; p < i; p++) w -= a[i][p] * a[p][j];
            a[i][j] = w;
        }
    }
    for (int i = 0; i < M; i++) {
        double w = b[i];
        for (int j = 0; j < i; j++) w -= a[i][j] * y[j];
        y[i] = w;
    }
    for (int i = M - 1; i >= 0; i--) {
        double w = y[i];
        for (int j = i + 1; j < M; j++) w -= a[i][j] * x[j];
        x[i] = w / a[i][i];
    }
}
