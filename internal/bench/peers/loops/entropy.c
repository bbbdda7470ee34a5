#include <math.h>

void kernel(const double *restrict p, double *restrict result) {
    double s = 0;
    for (int i = 0; i < M; i++) s -= p[i] * log(p[i]);
    *result = s;
}
