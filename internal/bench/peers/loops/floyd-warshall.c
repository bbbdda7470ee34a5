#include "loops.h"

void kernel(int path[restrict M][M]) {
    for (int k = 0; k < M; k++)
        for (int i = 0; i < M; i++)
            for (int j = 0; j < M; j++) path[i][j] = MIN(path[i][j], path[i][k] + path[k][j]);
}
