void kernel(const float *restrict points, const float *restrict weights, const float *restrict bones, float *restrict out) {
    for (int v = 0; v < M; v++)
        for (int row = 0; row < 3; row++) {
            float s = 0;
            for (int b = 0; b < N; b++) {
                const float *bone = bones + b * 12 + row * 4;
                s += weights[v * N + b] * (bone[0] * points[3 * v] + bone[1] * points[3 * v + 1] + bone[2] * points[3 * v + 2] + bone[3]);
            }
            out[3 * v + row] = s;
        }
}
