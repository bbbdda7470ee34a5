void kernel(const float a[restrict M][N], const float *restrict x, float *restrict y) {
    for (int i = 0; i < M; i++) {
        float s = 0;
        for (int j = 0; j < N; j++) s += a[i][j] * x[j];
        y[i] = s;
    }
}
