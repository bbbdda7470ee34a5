void kernel(const float *restrict xs, const float *restrict ys, const float *restrict radii, float *restrict image) {
    for (int y = 0; y < M; y++)
        for (int x = 0; x < N; x++) {
            float s = 0;
            for (int b = 0; b < K; b++) {
                float dx = (float)x / N - xs[b], dy = (float)y / M - ys[b];
                s += radii[b] * radii[b] / (dx * dx + dy * dy + 0.01f);
            }
            image[y * N + x] = s;
        }
}
