#include <math.h>

void kernel(const float *restrict mass, float *restrict x, float *restrict y, float *restrict z, float *restrict vx,
            float *restrict vy, float *restrict vz) {
    const float dt = 0.01f;
    for (int i = 0; i < M; i++) {
        float ax = 0, ay = 0, az = 0;
        for (int j = 0; j < M; j++) {
            float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            float r2 = dx * dx + dy * dy + dz * dz + 0.01f;
            float pull = mass[j] / (r2 * sqrtf(r2));
            ax += dx * pull, ay += dy * pull, az += dz * pull;
        }
        vx[i] += dt * ax, vy[i] += dt * ay, vz[i] += dt * az;
    }
    for (int i = 0; i < M; i++) x[i] += dt * vx[i], y[i] += dt * vy[i], z[i] += dt * vz[i];
}
