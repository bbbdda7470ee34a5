// y = a·x through OpenBLAS, for a row-major float32 matrix with sizes m, n.
#include <cblas.h>

#include "peer.h"

const char *peer_prepare(const struct problem *p) {
    openblas_set_num_threads(p->threads);
    return openblas_get_config();
}

void peer_call(const struct problem *p) {
    int m = p->size[0], n = p->size[1];
    cblas_sgemv(CblasRowMajor, CblasNoTrans, m, n, 1, p->operand[0], n, p->operand[1], 1, 0, p->operand[2], 1);
}
