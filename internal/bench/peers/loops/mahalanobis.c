void kernel(const double *restrict x, const double *restrict mean, const double *restrict precision, double *restrict out) {
    for (int i = 0; i < M; i++) {
        double d = 0;
        for (int a = 0; a < N; a++) {
            double s = 0;
            for (int b = 0; b < N; b++) s += precision[a * N + b] * (x[i * N + b] - mean[b]);
            d += (x[i * N + a] - mean[a]) * s;
        }
        out[i] = d;
    }
}
