#include "loops.h"

void kernel(double u[restrict N][N], double v[restrict N][N], double p[restrict N][N], double q[restrict N][N]) {
    const double a = -ALPHA / 2, b = 1 + ALPHA, d = -BETA / 2, e = 1 + BETA;
    for (int step = 0; step < M; step++) {
        for (int i = 1; i < N - 1; i++) {
            v[0][i] = 1, p[i][0] = 0, q[i][0] = 1;
            for (int j = 1; j < N - 1; j++) {
                double pivot = a * p[i][j - 1] + b;
                p[i][j] = -a / pivot;
                q[i][j] = (-d * u[j][i - 1] + (1 + 2 * d) * u[j][i] - d * u[j][i + 1] - a * q[i][j - 1]) / pivot;
            }
            v[N - 1][i] = 1;
            for (int j = N - 2; j >= 1; j--) v[j][i] = p[i][j] * v[j + 1][i] + q[i][j];
        }
        for (int i = 1; i < N - 1; i++) {
            u[i][0] = 1, p[i][0] = 0, q[i][0] = 1;
            for (int j = 1; j < N - 1; j++) {
                double pivot = d * p[i][j - 1] + e;
                p[i][j] = -d / pivot;
                q[i][j] = (-a * v[i - 1][j] + (1 + 2 * a) * v[i][j] - a * v[i + 1][j] - d * q[i][j - 1]) / pivot;
            }
            u[i][N - 1] = 1;
            for (int j = N - 2; j >= 1; j--) u[i][j] = p[i][j] * u[i][j + 1] + q[i][j];
        }
    }
}
