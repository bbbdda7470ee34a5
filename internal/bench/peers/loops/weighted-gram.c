void kernel(const double *restrict x, const double *restrict w, double *restrict g) {
    for (int i = 0; i < M; i++)
        for (int a = 0; a < N; a++)
            for (int b = 0; b <= a; b++) g[a * N + b] += w[i] * x[i * N + a] * x[i * N + b];
}
