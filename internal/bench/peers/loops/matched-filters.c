void kernel(const float *restrict x, const float *restrict templates, float *restrict out) {
    for (int at = 0; at < M; at++)
        for (int t = 0; t < N; t++) {
            float s = 0;
            for (int p = 0; p < K; p++) s += x[at + p] * templates[t * K + p];
            out[at * N + t] = s * s;
        }
}
