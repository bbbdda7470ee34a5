#include <math.h>

void kernel(const float *restrict query, const float vectors[restrict M][N], float *restrict out) {
    for (int i = 0; i < M; i++) {
        float dot = 0, qq = 0, vv = 0;
        for (int p = 0; p < N; p++) {
            dot += query[p] * vectors[i][p];
            qq += query[p] * query[p];
            vv += vectors[i][p] * vectors[i][p];
        }
        out[i] = dot / sqrtf(qq * vv);
    }
}
