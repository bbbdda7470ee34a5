#include <math.h>

void kernel(const double *restrict points, double *restrict out) {
    for (int i = 0; i < M; i++) {
        double total = 0;
        for (int j = 0; j < M; j++) {
            double d = 0;
            for (int p = 0; p < N; p++) {
                double diff = points[i * N + p] - points[j * N + p];
                d += diff * diff;
            }
            total += sqrt(d);
        }
        out[i] = total / M;
    }
}
