void kernel(double a[restrict M][M]) {
    for (int i = 0; i < M; i++) {
        for (int j = 0; j < i; j++) {
            for (int p = 0; p < j; p++) a[i][j] -= a[i][p] * a[p][j];
            a[i][j] /= a[j][j];
        }
        for (int j = i; j < M; j++)
            for (int p = 0; p < i; p++) a[i][j] -= a[i][p] * a[p][j];
    }
}
