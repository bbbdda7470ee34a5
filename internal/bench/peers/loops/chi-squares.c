void kernel(const float *restrict a, const float *restrict b, float *restrict out) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
            float s = 0;
            for (int p = 0; p < K; p++) {
                float d = a[i * K + p] - b[j * K + p];
                s += d * d / (a[i * K + p] + b[j * K + p]);
            }
            out[i * N + j] = s;
        }
}
