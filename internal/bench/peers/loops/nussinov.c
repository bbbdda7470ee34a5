#include "loops.h"

void kernel(const unsigned char *restrict bases, int table[restrict M][M]) {
    for (int i = M - 1; i >= 0; i--)
        for (int j = i + 1; j < M; j++) {
            int inner = table[i + 1][j - 1] + (i < j - 1 && bases[i] + bases[j] == 3);
            int best = MAX(MAX(table[i][j - 1], table[i + 1][j]), inner);
            for (int k = i + 1; k < j; k++) best = MAX(best, table[i][k] + table[k + 1][j]);
            table[i][j] = best;
        }
}
