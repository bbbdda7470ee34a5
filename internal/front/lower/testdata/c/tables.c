// Tables of pointers to globals: ones that change, tables without const, and tables of tables.
static double u[4] = {1, 2, 3, 4}, v[4] = {5, 6, 7, 8}, w[4] = {9, 10, 11, 12};
static double *rows[] = {u, v + 1, w};
static double *const left[] = {u, v}, *const right[] = {w, u + 2};
static double *const *const sides[] = {left, right, left + 1};
static const struct ring { const struct ring *next; double *x; } ring[] = {{ring + 1, u}, {ring + 2, v}, {ring, w}};

__attribute__((noinline)) static double *pick(int k) {
    switch (k) {
    case 0: return u;
    case 1: return v;
    case 2: return w;
    case 3: return v + 1;
    }
    return u + 1;
}

void run(int n, const double *in, double *out) {
    const struct ring *at = ring;
    for (int i = 0; i < n; i++) {
        u[i % 4] += in[i];
        pick(i % 5)[1] -= in[i];
        rows[i % 3][2] *= 0.5;
        *out++ = pick(i % 4)[i % 3];
        *out++ = sides[i % 3][i % 3 == 2 ? 0 : i % 2][1];
        *out++ = at->x[i % 4] + v[2] + w[1];
        at = at->next;
    }
}
