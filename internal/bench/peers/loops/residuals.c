void kernel(const double *restrict x, const double *restrict y, const double *restrict models, double *restrict out) {
    for (int model = 0; model < N; model++) {
        double total = 0;
        for (int i = 0; i < M; i++) {
            double e = y[i];
            for (int p = 0; p < K; p++) e -= x[i * K + p] * models[model * K + p];
            total += e * e;
        }
        out[model] = total;
    }
}
