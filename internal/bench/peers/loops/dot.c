void kernel(const float *restrict x, const float *restrict y, float *restrict result) {
    float s = 0;
    for (int i = 0; i < M; i++) s += x[i] * y[i];
    *result = s;
}
