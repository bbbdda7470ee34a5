// Structs by value, arrays of run-time size, the heap, tables, block copies and callbacks.
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define OUT_OF_LINE __attribute__((noinline)) static

typedef struct { double x, y; } point;
typedef struct { float r, g, b; } colour;
typedef struct { unsigned char r, g, b; } pixel;
typedef struct { double m[3][3]; int tag; } frame;

OUT_OF_LINE point turn(point p, double t) { return (point){p.x * t - p.y, p.y * t + p.x}; }
OUT_OF_LINE colour dim(colour c) { return (colour){c.g / 2, c.b / 2, c.r / 2}; }
OUT_OF_LINE pixel rotate(pixel p) { return (pixel){p.g, p.b, p.r + 1}; }

// The caller's frame must not see the change.
OUT_OF_LINE frame doubled(frame f) {
    for (int i = 0; i < 9; i++) f.m[i / 3][i % 3] *= 2;
    f.tag++;
    return f;
}

OUT_OF_LINE double *copy(int n, const double *x) { return memcpy(malloc(n * sizeof *x), x, n * sizeof *x); }

OUT_OF_LINE double cube(double x) { return x * x * x; }
OUT_OF_LINE double difference(double (*f)(double), double from, double to) { return f(to) - f(from); }

static const float weights[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};
static int calls;

void run(int n, const double *in, double *out) {
    assert(n > 20);
    __builtin_assume(n < 1000);
    in = __builtin_assume_aligned(in, 8);
    point p = turn((point){in[0], in[1]}, in[2]);
    colour c = dim((colour){in[3], in[4], in[5]});
    pixel q = rotate((pixel){n, 2 * n, 3 * n});
    frame f = {.tag = ++calls};
    memcpy(f.m, in, sizeof f.m);
    frame g = doubled(f);
    double first[] = {p.x, p.y, c.r, c.g, c.b, q.r, q.g, q.b, f.m[1][2], g.m[1][2], f.tag, g.tag};
    memcpy(out, first, sizeof first);
    out += sizeof first / sizeof *first;

    for (int size = 1; size < n; size += 13) {
        double square[size][size];
        for (int i = 0; i < size; i++)
            for (int j = 0; j < size; j++) square[i][j] = in[i] * in[j] + j;
        for (int i = 0; i < size; i++) *out++ = square[i][size - 1 - i];
    }

    *out++ = difference(cube, in[7], in[8]) + difference(floor, in[9], in[10]);

    double **rows = malloc(n * sizeof *rows);
    for (int i = 0; i < n; i++) rows[i] = copy(i + 1, in), rows[i][0] = i;
    for (int i = 0; i < n; i++) *out++ = rows[n - 1 - i][0] + rows[i][i / 2];
    for (int i = 0; i < n; i++) free(rows[i]);
    free(rows);

    double *now = copy(n, in), *next = calloc(n, sizeof *next);
    if (!next) abort();
    for (int step = 0; step < 5; step++) {
        for (int i = 2; i < n - 2; i++) {
            next[i] = 0;
            for (int k = 0; k < 5; k++) next[i] += weights[k] * now[i + k - 2];
        }
        double *swap = now;
        now = next, next = swap;
    }
    memmove(now + 1, now, 10 * sizeof *now);
    memset(now + 15, 0, 3 * sizeof *now);
    for (const double *x = now; x != now + n; x++) *out++ = *x;
    free(now);
    free(next);
}
