#include <math.h>

void kernel(const float *restrict points, int *restrict counts) {
    for (int i = 0; i < M; i++) {
        counts[i] = 0;
        for (int j = 0; j < M; j++) {
            float d = 0;
            for (int p = 0; p < N; p++) d += fabsf(points[i * N + p] - points[j * N + p]);
            if (d < 60 * N) counts[i]++;
        }
    }
}
