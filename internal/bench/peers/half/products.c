// The twin of products in internal/bench/halves, on COUNT pairs of matrices.
void kernel(const float a[restrict COUNT][M][K], const float b[restrict COUNT][K][N], float c[restrict COUNT][M][N]) {
    for (int item = 0; item < COUNT; item++)
        for (int i = 0; i < M; i++)
            for (int j = 0; j < N; j++) {
                float s = 0;
                for (int p = 0; p < K; p++) s += a[item][i][p] * b[item][p][j];
                c[item][i][j] = s;
            }
}
