void kernel(const double *restrict r, double *restrict y, double *restrict z) {
    double alpha = -r[0], beta = 1;
    y[0] = alpha;
    for (int k = 1; k < M; k++) {
        beta *= 1 - alpha * alpha;
        double s = 0;
        for (int i = 0; i < k; i++) s += r[k - i - 1] * y[i];
        alpha = -(r[k] + s) / beta;
        for (int i = 0; i < k; i++) z[i] = y[i] + alpha * y[k - i - 1];
        for (int i = 0; i < k; i++) y[i] = z[i];
        y[k] = alpha;
    }
}
