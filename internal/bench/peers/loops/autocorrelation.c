void kernel(const double *restrict x, double *restrict r) {
    for (int lag = 0; lag < N; lag++) {
        r[lag] = 0;
        for (int i = lag; i < M; i++) r[lag] += x[i] * x[i - lag];
    }
}
