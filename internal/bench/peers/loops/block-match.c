#include <stdlib.h>

void kernel(const unsigned char image[restrict M + K - 1][N + K - 1], const unsigned char block[restrict K][K],
            int cost[restrict M][N]) {
    for (int y = 0; y < M; y++)
        for (int x = 0; x < N; x++) {
            int s = 0;
            for (int dy = 0; dy < K; dy++)
                for (int dx = 0; dx < K; dx++) s += abs(image[y + dy][x + dx] - block[dy][dx]);
            cost[y][x] = s;
        }
}
