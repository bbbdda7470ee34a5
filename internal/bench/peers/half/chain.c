// The twin of chain in internal/bench/halves, on N elements.
void kernel(const _Float16 *restrict x, const _Float16 *restrict y, const _Float16 *restrict z,
            _Float16 *restrict sum, _Float16 *restrict lost) {
    for (int i = 0; i < N; i++) {
        _Float16 product = x[i] * y[i], s = product + z[i], part_of_z = s - product;
        sum[i] = s;
        lost[i] = (product - (s - part_of_z)) + (z[i] - part_of_z);
    }
}
