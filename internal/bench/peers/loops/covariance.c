void kernel(double data[restrict M][N], double *restrict mean, double cov[restrict N][N]) {
    for (int j = 0; j < N; j++) {
        mean[j] = 0;
        for (int i = 0; i < M; i++) mean[j] += data[i][j];
        mean[j] /= M;
    }
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) data[i][j] -= mean[j];
    for (int i = 0; i < N; i++)
        for (int j = i; j < N; j++) {
            cov[i][j] = 0;
            for (int p = 0; p < M; p++) cov[i][j] += data[p][i] * data[p][j];
            cov[i][j] /= M - 1;
            cov[j][i] = cov[i][j];
        }
}
