void kernel(const float *restrict x, float *restrict out) {
    for (int lag = 0; lag < N; lag++) {
        float s = 0;
        for (int i = 0; i < M; i++) {
            float d = x[i] - x[i + lag];
            s += d * d;
        }
        out[lag] = s;
    }
}
