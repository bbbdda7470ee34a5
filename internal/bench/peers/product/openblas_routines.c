// One of OpenBLAS's other routines, which a define such as SYRK picks. The sizes are
// m, n, and three flags: A is on the right, its upper triangle is used, it is transposed.
#include <cblas.h>

#include "peer.h"

#define BLAS(name) _Generic((REAL)0, float: cblas_s##name, double: cblas_d##name)

const char *peer_prepare(const struct problem *p) {
    openblas_set_num_threads(p->threads);
    return openblas_get_config();
}

void peer_call(const struct problem *p) {
    const int m = p->size[0], n = p->size[1], right = p->size[2], upper = p->size[3], transposed = p->size[4];
    const CBLAS_SIDE side = right ? CblasRight : CblasLeft;
    const CBLAS_UPLO uplo = upper ? CblasUpper : CblasLower;
    const CBLAS_TRANSPOSE op = transposed ? CblasTrans : CblasNoTrans;
    const REAL *a = p->operand[0], *b = p->operand[1];
    REAL *c = p->operand[2];
#if defined SYRK
    BLAS(syrk)(CblasRowMajor, uplo, op, m, n, 1, a, transposed ? m : n, 0, c, m);
#elif defined SYMM
    BLAS(symm)(CblasRowMajor, side, uplo, m, n, 1, a, right ? n : m, b, n, 0, c, n);
#elif defined TRMM
    BLAS(trmm)(CblasRowMajor, side, uplo, op, CblasNonUnit, m, n, 1, a, right ? n : m, c, n);
#elif defined TRSM
    BLAS(trsm)(CblasRowMajor, side, uplo, op, CblasNonUnit, m, n, 1, a, right ? n : m, c, n);
#elif defined GEMV
    BLAS(gemv)(CblasRowMajor, op, m, n, 1, a, n, b, 1, 0, c, 1);
#endif
}
