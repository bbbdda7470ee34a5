void kernel(const float ar[restrict M][K], const float ai[restrict M][K], const float br[restrict K][N],
            const float bi[restrict K][N], float cr[restrict M][N], float ci[restrict M][N]) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
            cr[i][j] = ci[i][j] = 0;
            for (int p = 0; p < K; p++) {
                cr[i][j] += ar[i][p] * br[p][j] - ai[i][p] * bi[p][j];
                ci[i][j] += ar[i][p] * bi[p][j] + ai[i][p] * br[p][j];
            }
        }
}
