// c = a·b through OpenBLAS, with sizes m, n, k.
#include <cblas.h>

#include "peer.h"
#include "transposes.h"

#define GEMM _Generic((REAL)0, float: cblas_sgemm, double: cblas_dgemm)

const char *peer_prepare(const struct problem *p) {
    openblas_set_num_threads(p->threads);
    return openblas_get_config(); // names the core whose kernels it picked
}

void peer_call(const struct problem *p) {
    int m = p->size[0], n = p->size[1], k = p->size[2];
    GEMM(CblasRowMajor, TRANS_A ? CblasTrans : CblasNoTrans, TRANS_B ? CblasTrans : CblasNoTrans, m, n, k,
         1, p->operand[0], TRANS_A ? m : k, p->operand[1], TRANS_B ? k : n, 0, p->operand[2], n);
}
