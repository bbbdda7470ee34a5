#include <math.h>

#include "loops.h"

void kernel(const float x[restrict M][N], float y[restrict M][N]) {
    for (int i = 0; i < M; i++) {
        float top = x[i][0], sum = 0;
        for (int j = 0; j < N; j++) top = MAX(top, x[i][j]);
        for (int j = 0; j < N; j++) sum += y[i][j] = expf(x[i][j] - top);
        for (int j = 0; j < N; j++) y[i][j] /= sum;
    }
}
