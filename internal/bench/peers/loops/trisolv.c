void kernel(const double l[restrict M][M], const double *restrict b, double *restrict x) {
    for (int i = 0; i < M; i++) {
        double w = b[i];
        for (int j = 0; j < i; j++) w -= l[i][j] * x[j];
        x[i] = w / l[i][i];
    }
}
