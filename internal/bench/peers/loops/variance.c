void kernel(const double *restrict x, double *restrict result) {
    double mean = 0, squares = 0;
    for (int i = 0; i < M; i++) mean += x[i];
    mean /= M;
    for (int i = 0; i < M; i++) squares += (x[i] - mean) * (x[i] - mean);
    *result = squares / (M - 1);
}
