void kernel(const double *restrict links, double *restrict hub, double *restrict authority) {
    for (int v = 0; v < M; v++) {
        authority[v] = 0;
        for (int u = 0; u < M; u++) authority[v] += links[u * M + v] * hub[u];
    }
    for (int u = 0; u < M; u++) {
        hub[u] = 0;
        for (int v = 0; v < M; v++) hub[u] += links[u * M + v] * authority[v];
    }
}
