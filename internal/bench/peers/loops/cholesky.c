#include <math.h>

void kernel(double a[restrict M][M]) {
    for (int i = 0; i < M; i++) {
        for (int j = 0; j < i; j++) {
            double w = a[i][j];
            for (int p = 0; p < j; p++) w -= a[i][p] * a[j][p];
            a[i][j] = w / a[j][j];
        }
        double w = a[i][i];
        for (int p = 0; p < i; p++) w -= a[i][p] * a[i][p];
        a[i][i] = sqrt(w);
    }
}
