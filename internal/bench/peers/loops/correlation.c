#include <math.h>

void kernel(double data[restrict M][N], double *restrict mean, double *restrict deviation, double corr[restrict N][N]) {
    for (int j = 0; j < N; j++) {
        mean[j] = 0;
        for (int i = 0; i < M; i++) mean[j] += data[i][j];
        mean[j] /= M;
    }
    for (int j = 0; j < N; j++) {
        deviation[j] = 0;
        for (int i = 0; i < M; i++) deviation[j] += (data[i][j] - mean[j]) * (data[i][j] - mean[j]);
        double d = sqrt(deviation[j] / M);
        deviation[j] = d <= 0.1 ? 1 : d;
    }
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) data[i][j] = (data[i][j] - mean[j]) / (sqrt(M) * deviation[j]);
    for (int i = 0; i < N; i++) {
        corr[i][i] = 1;
        for (int j = i + 1; j < N; j++) {
            corr[i][j] = 0;
            for (int p = 0; p < M; p++) corr[i][j] += data[p][i] * data[p][j];
            corr[j][i] = corr[i][j];
        }
    }
}
