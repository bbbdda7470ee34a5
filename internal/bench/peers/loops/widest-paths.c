#include "loops.h"

void kernel(const int *restrict width, int *restrict out) {
    for (int u = 0; u < M; u++)
        for (int v = 0; v < M; v++) {
            int best = width[u * M + v];
            for (int via = 0; via < M; via++) best = MAX(best, MIN(width[u * M + via], width[via * M + v]));
            out[u * M + v] = best;
        }
}
