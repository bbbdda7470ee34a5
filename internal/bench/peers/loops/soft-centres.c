void kernel(const float *restrict points, const float *restrict shares, float *restrict centres) {
    for (int c = 0; c < N; c++)
        for (int p = 0; p < K; p++) {
            float sum = 0, weight = 0;
            for (int i = 0; i < M; i++) {
                float w = shares[i * N + c] * shares[i * N + c];
                sum += w * points[i * K + p];
                weight += w;
            }
            centres[c * K + p] = sum / weight;
        }
}
