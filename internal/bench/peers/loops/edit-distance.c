#include "loops.h"

void kernel(const unsigned char *restrict a, const unsigned char *restrict b, int *restrict distance) {
    int rows[2][N + 1];
    for (int j = 0; j <= N; j++) rows[0][j] = j;
    for (int i = 0; i < M; i++) {
        const int *restrict above = rows[i & 1];
        int *restrict row = rows[~i & 1];
        row[0] = i + 1;
        for (int j = 0; j < N; j++) {
            int best = MIN(above[j + 1] + 1, above[j] + (a[i] != b[j]));
            row[j + 1] = MIN(best, row[j] + 1);
        }
    }
    *distance = rows[M & 1][N];
}
