void kernel(const float *restrict x, const float *restrict taps, float *restrict y) {
    for (int i = 0; i < M; i++) {
        y[i] = 0;
        for (int j = 0; j < N; j++) y[i] += taps[j] * x[i + N - 1 - j];
    }
}
