void kernel(const double *restrict transitions, const double *restrict emissions, double *restrict alphas) {
    for (int t = 1; t < M; t++) {
        double total = 0;
        for (int j = 0; j < N; j++) {
            double s = 0;
            for (int i = 0; i < N; i++) s += alphas[(t - 1) * N + i] * transitions[i * N + j];
            alphas[t * N + j] = s * emissions[t * N + j];
            total += alphas[t * N + j];
        }
        for (int j = 0; j < N; j++) alphas[t * N + j] /= total;
    }
}
