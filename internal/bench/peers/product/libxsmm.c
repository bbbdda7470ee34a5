// c = a·b through a libxsmm kernel that is generated beforehand for the sizes
// m, n, k. Its kernels are for small products and have no cache blocking.
// With BATCH, a fourth size counts products whose operands follow each other.
#include <libxsmm.h>
#include <stdio.h>

#include "peer.h"

#define DISPATCH _Generic((REAL)0, float: libxsmm_smmdispatch, double: libxsmm_dmmdispatch)

static void (*kernel)(const REAL *, const REAL *, REAL *, ...);

const char *peer_prepare(const struct problem *p) {
    long m = p->size[0], n = p->size[1], k = p->size[2];
    if (m > 256 || n > 256 || k > 256) return NULL;
    const REAL alpha = 1, beta = 0;
    const int flags = LIBXSMM_GEMM_FLAG_NONE, prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
    // It is column-major, so it computes cᵀ = bᵀ·aᵀ.
    kernel = DISPATCH(n, m, k, NULL, NULL, NULL, &alpha, &beta, &flags, &prefetch);
    static char text[64];
    snprintf(text, sizeof text, "%d.%d (%s)", LIBXSMM_VERSION_MAJOR, LIBXSMM_VERSION_MINOR, libxsmm_get_target_arch());
    return kernel ? text : NULL;
}

#ifdef BATCH
void peer_call(const struct problem *p) {
    long m = p->size[0], n = p->size[1], k = p->size[2], count = p->size[3];
    const REAL *a = p->operand[0], *b = p->operand[1];
    REAL *c = p->operand[2];
    for (long i = 0; i < count; i++) kernel(b + i * k * n, a + i * m * k, c + i * m * n);
}
#else
void peer_call(const struct problem *p) { kernel(p->operand[1], p->operand[0], p->operand[2]); }
#endif
