// OpenBLAS's fastest LAPACK driver for the job that a define such as SVD picks, on an m×n matrix
// and a column. The matrix is made column-major and all memory is allocated beforehand. A call
// copies its operands, as gonum's mat does. With ESTIMATE it also estimates the condition number.
#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "peer.h"

#define CALL(routine, ...) LAPACKE_##routine##_work(LAPACK_COL_MAJOR, __VA_ARGS__)

#ifndef ESTIMATE
#define ESTIMATE 0
#endif

static double *original, *a, *u, *vt, *x, *work;
static lapack_int *indices, work_length;

static double *doubles(size_t n) { return aligned_alloc(64, (n + 7) / 8 * 64); }

const char *peer_prepare(const struct problem *p) {
    const size_t m = p->size[0], n = p->size[1];
    const double *rows = p->operand[0];
    work_length = 4 * n * n + 200 * n + 8192; // more than any driver asks for
    original = doubles(m * n), a = doubles(m * n), u = doubles(n * n), vt = doubles(n * n);
    x = doubles(m), work = doubles(work_length), indices = calloc(8 * n, sizeof *indices);
    if (!original || !a || !u || !vt || !x || !work || !indices) return NULL;
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < n; j++) original[j * m + i] = rows[i * n + j];
    openblas_set_num_threads(p->threads);
    return openblas_get_config();
}

void peer_call(const struct problem *p) {
    const size_t m = p->size[0], n = p->size[1];
    double *out = p->operand[2], norm = 0, reciprocal;
    memcpy(a, original, m * n * sizeof *a);
#if defined LU
    if (ESTIMATE) norm = CALL(dlange, '1', n, n, a, n, work);
    memcpy(out, p->operand[1], n * sizeof *out);
    CALL(dgesv, n, 1, a, n, indices, out, n);
    if (ESTIMATE) CALL(dgecon, '1', n, a, n, norm, &reciprocal, work, indices);
#elif defined CHOLESKY
    if (ESTIMATE) norm = CALL(dlansy, '1', 'L', n, a, n, work);
    CALL(dpotrf, 'L', n, a, n);
    if (ESTIMATE) CALL(dpocon, 'L', n, a, n, norm, &reciprocal, work, indices);
#elif defined QR
    CALL(dgeqrf, m, n, a, m, x, work, work_length);
#elif defined LEASTSQUARES
    memcpy(x, p->operand[1], m * sizeof *x);
    CALL(dgels, 'N', m, n, 1, a, m, x, m, work, work_length);
    memcpy(out, x, n * sizeof *out);
#elif defined EIGENSYM
    CALL(dsyevd, 'V', 'L', n, a, n, out, work, work_length, indices, 8 * n);
#elif defined SVD
    CALL(dgesdd, 'S', n, n, a, n, out, u, n, vt, n, work, work_length, indices);
#elif defined EIGEN
    CALL(dgeev, 'N', 'V', n, a, n, out, x, u, n, vt, n, work, work_length);
#endif
#if defined QR || defined LEASTSQUARES
    if (ESTIMATE) CALL(dtrcon, '1', 'U', 'N', n, a, m, &reciprocal, work, indices);
#endif
#if defined CHOLESKY || defined QR
    for (size_t i = 0; i < n; i++) out[i] = fabs(a[i * m + i]);
#endif
}
