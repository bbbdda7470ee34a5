void kernel(const unsigned char *restrict adjacent, int *restrict counts) {
    for (int u = 0; u < M; u++)
        for (int v = 0; v < M; v++) {
            int s = 0;
            for (int w = 0; w < M; w++) s += adjacent[u * M + w] & adjacent[v * M + w];
            counts[u * M + v] = s;
        }
}
