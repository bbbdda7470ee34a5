#include "loops.h"

void kernel(const unsigned char src[restrict M + K - 1][N + K - 1], const int weights[restrict K][K],
            unsigned char dst[restrict M][N]) {
    for (int y = 0; y < M; y++)
        for (int x = 0; x < N; x++) {
            int s = 0;
            for (int dy = 0; dy < K; dy++)
                for (int dx = 0; dx < K; dx++) s += src[y + dy][x + dx] * weights[dy][dx];
            dst[y][x] = MIN(MAX((s + 128) >> 8, 0), 255);
        }
}
