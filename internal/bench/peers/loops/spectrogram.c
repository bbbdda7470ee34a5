void kernel(const float *restrict x, const float *restrict window, const float *restrict cosines,
            const float *restrict sines, float *restrict power) {
    for (int frame = 0; frame < M; frame++)
        for (int bin = 0; bin < K; bin++) {
            float re = 0, im = 0;
            for (int t = 0; t < N; t++) {
                float v = x[frame * (N / 4) + t] * window[t];
                re += v * cosines[bin * N + t];
                im -= v * sines[bin * N + t];
            }
            power[frame * K + bin] = re * re + im * im;
        }
}
