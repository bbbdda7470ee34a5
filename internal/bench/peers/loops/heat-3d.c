#define DIFFUSE(from, to)                                                                           \
    for (int i = 1; i < N - 1; i++)                                                                 \
        for (int j = 1; j < N - 1; j++)                                                             \
            for (int k = 1; k < N - 1; k++)                                                         \
                to[i][j][k] = 0.125 * (from[i + 1][j][k] - 2 * from[i][j][k] + from[i - 1][j][k]) + \
                              0.125 * (from[i][j + 1][k] - 2 * from[i][j][k] + from[i][j - 1][k]) + \
                              0.125 * (from[i][j][k + 1] - 2 * from[i][j][k] + from[i][j][k - 1]) + from[i][j][k];

void kernel(double a[restrict N][N][N], double b[restrict N][N][N]) {
    for (int step = 0; step < M; step++) {
        DIFFUSE(a, b)
        DIFFUSE(b, a)
    }
}
