void kernel(const double a[restrict M][M], const double *restrict y1, const double *restrict y2, double *restrict x1,
            double *restrict x2) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < M; j++) x1[i] += a[i][j] * y1[j];
    for (int i = 0; i < M; i++)
        for (int j = 0; j < M; j++) x2[i] += a[j][i] * y2[j];
}
