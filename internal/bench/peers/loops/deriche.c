#include <math.h>

#include "loops.h"

void kernel(const float in[restrict M][N], float forward[restrict M][N], float backward[restrict M][N],
            float out[restrict M][N]) {
    const float s = ALPHA, e = exp(-ALPHA), k = (1 - e) * (1 - e) / (1 + 2 * s * e - e * e);
    const float a1 = k, a2 = k * e * (s - 1), a3 = k * e * (s + 1), a4 = -k * e * e, b1 = 2 * e, b2 = -e * e;
    for (int i = 0; i < M; i++) {
        float x1 = 0, y1 = 0, y2 = 0;
        for (int j = 0; j < N; j++) {
            forward[i][j] = a1 * in[i][j] + a2 * x1 + b1 * y1 + b2 * y2;
            x1 = in[i][j], y2 = y1, y1 = forward[i][j];
        }
    }
    for (int i = 0; i < M; i++) {
        float x1 = 0, x2 = 0, y1 = 0, y2 = 0;
        for (int j = N - 1; j >= 0; j--) {
            backward[i][j] = a3 * x1 + a4 * x2 + b1 * y1 + b2 * y2;
            x2 = x1, x1 = in[i][j], y2 = y1, y1 = backward[i][j];
        }
    }
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) out[i][j] = forward[i][j] + backward[i][j];
    for (int j = 0; j < N; j++) {
        float x1 = 0, y1 = 0, y2 = 0;
        for (int i = 0; i < M; i++) {
            forward[i][j] = a1 * out[i][j] + a2 * x1 + b1 * y1 + b2 * y2;
            x1 = out[i][j], y2 = y1, y1 = forward[i][j];
        }
    }
    for (int j = 0; j < N; j++) {
        float x1 = 0, x2 = 0, y1 = 0, y2 = 0;
        for (int i = M - 1; i >= 0; i--) {
            backward[i][j] = a3 * x1 + a4 * x2 + b1 * y1 + b2 * y2;
            x2 = x1, x1 = out[i][j], y2 = y1, y1 = backward[i][j];
        }
    }
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) out[i][j] = forward[i][j] + backward[i][j];
}
