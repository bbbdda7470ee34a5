void kernel(const double *restrict rows, const double *restrict columns, const double *restrict control, double *restrict out) {
    for (int u = 0; u < M; u++)
        for (int v = 0; v < N; v++) {
            double s = 0;
            for (int i = 0; i < K; i++)
                for (int j = 0; j < K; j++) s += rows[u * K + i] * columns[v * K + j] * control[i * K + j];
            out[u * N + v] = s;
        }
}
