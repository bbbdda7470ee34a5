void kernel(const float *restrict signals, const float *restrict gains, const int *restrict delays, float *restrict out) {
    for (int beam = 0; beam < M; beam++)
        for (int t = 0; t < N; t++) {
            float s = 0;
            for (int c = 0; c < K; c++) s += gains[beam * K + c] * signals[c * (N + 16) + t + delays[beam * K + c]];
            out[beam * N + t] = s;
        }
}
