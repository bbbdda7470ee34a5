// Loops as C programmers write them. Only those named branching... have a branch of their own.
typedef unsigned long size_t;

void product(int m, int n, int k, const float *a, const float *b, float *c) {
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
            float s = 0;
            for (int p = 0; p < k; p++) s += a[i * k + p] * b[p * n + j];
            c[i * n + j] = s;
        }
}

void product_in_memory(long m, long n, long k, const float *a, const float *b, float *c) {
    for (long i = 0; i < m; i++)
        for (long j = 0; j < n; j++)
            for (long p = 0; p < k; p++) c[i * n + j] += a[i * k + p] * b[p * n + j];
}

void two_loops(int n, float *a, float *b) {
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) a[i * n + j] *= 2;
        for (int j = 0; j < n; j++) b[j] += a[i * n + j];
    }
}

void triangles(int n, float *a, float *x) {
    for (int i = 0; i < n; i++) {
        float s = x[i];
        for (int j = 0; j < i; j++) s -= a[i * n + j] * x[j];
        x[i] = s;
        for (int j = 0; j <= i; j++) a[i * n + j] += 1;
        for (int j = i + 1; j < n; j++) a[j * n + i] = s;
        for (int j = i; j < n; j++) a[j] -= s;
    }
}

void backwards(int n, const float *a, float *x) {
    for (int i = n - 1; i >= 0; i--) {
        float s = x[i];
        for (int j = i + 1; j < n; j++) s -= a[i * n + j] * x[j];
        x[i] = s;
    }
}

void stencil(int steps, int n, float *a, float *b) {
    for (int t = 0; t < steps; t++)
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++) b[i * n + j] = a[i * n + j - 1] + a[(i + 1) * n + j];
}

void sized(size_t m, size_t n, const float *a, float *y) {
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < n; j++) y[i * n + j] = a[j * m + i];
}

void strided(int n, float *a) {
    for (int i = 0; i < n; i += 3)
        for (int j = n; j > 0; j -= 2) a[i * 8 + j] += 1;
}

void fixed(const float a[restrict 9][7], const float b[restrict 7][10], float c[restrict 9][10]) {
    for (int i = 0; i < 9; i++)
        for (int p = 0; p < 7; p++)
            for (int j = 0; j < 10; j++) c[i][j] += a[i][p] * b[p][j];
}

struct point { float x, y; };

float local_parts(int n, const float *a) {
    float sums[3] = {0};
    struct point p = {a[0], a[1]}, *q = &p;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < 3; j++) sums[j] += a[3 * i + j];
    return sums[0] * q->x + sums[1] * q->y + sums[2];
}

int branching_choice(int n, const float *a) {
    int count = 0;
    for (int i = 0; i < n; i++) {
        switch (i % 4) {
        case 0: case 2: count += a[i] > 0 && i > 1; break;
        case 1: continue;
        default: count *= 3;
        }
    }
    return count;
}

void odd_elements(float *a, const float *b) {
    for (int i = 1; i < 60; i += 2) a[i] = a[i - 1] + b[i];
}
