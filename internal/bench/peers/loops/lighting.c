#include "loops.h"

void kernel(const float *restrict normals, const float *restrict lamps, float *restrict out) {
    for (int i = 0; i < M; i++) {
        float s = 0;
        for (int l = 0; l < N; l++) {
            float facing = normals[3 * i] * lamps[4 * l] + normals[3 * i + 1] * lamps[4 * l + 1] + normals[3 * i + 2] * lamps[4 * l + 2];
            s += lamps[4 * l + 3] * MAX(facing, 0);
        }
        out[i] = s;
    }
}
