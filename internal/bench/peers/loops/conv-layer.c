#include "loops.h"

void kernel(const float in[restrict M][N + K - 1][N + K - 1], const float filters[restrict M][M][K][K],
            const float *restrict bias, float out[restrict M][N][N]) {
    for (int o = 0; o < M; o++)
        for (int y = 0; y < N; y++)
            for (int x = 0; x < N; x++) {
                float s = bias[o];
                for (int c = 0; c < M; c++)
                    for (int dy = 0; dy < K; dy++)
                        for (int dx = 0; dx < K; dx++) s += in[c][y + dy][x + dx] * filters[o][c][dy][dx];
                out[o][y][x] = MAX(s, 0);
            }
}
