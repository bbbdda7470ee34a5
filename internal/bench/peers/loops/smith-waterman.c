#include "loops.h"

void kernel(const unsigned char *restrict a, const unsigned char *restrict b, int table[restrict M + 1][N + 1], int *restrict result) {
    int best = 0;
    for (int i = 1; i <= M; i++)
        for (int j = 1; j <= N; j++) {
            int diagonal = table[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 2 : -1);
            int score = MAX(MAX(0, diagonal), table[i - 1][j] - 2);
            table[i][j] = MAX(score, table[i][j - 1] - 2);
            best = MAX(best, table[i][j]);
        }
    *result = best;
}
