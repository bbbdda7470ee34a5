// OpenBLAS's product of square complex matrices, whose parts are REAL. The sizes are the
// order, and for each operand whether it is conjugated and transposed.
#include <cblas.h>

#include "peer.h"

const char *peer_prepare(const struct problem *p) {
    openblas_set_num_threads(p->threads);
    return openblas_get_config();
}

void peer_call(const struct problem *p) {
    static const REAL one[2] = {1, 0}, zero[2] = {0, 0};
    const int n = p->size[0];
    _Generic((REAL)0, float: cblas_cgemm, double: cblas_zgemm)(
        CblasRowMajor, p->size[1] ? CblasConjTrans : CblasNoTrans, p->size[2] ? CblasConjTrans : CblasNoTrans,
        n, n, n, one, p->operand[0], n, p->operand[1], n, zero, p->operand[2], n);
}
