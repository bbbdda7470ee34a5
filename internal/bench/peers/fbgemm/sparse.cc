// c = a·b in float32 for a sparse a, with sizes m, n, k. The operands are a's row
// starts, columns and values, then b and c.
#include <fbgemm/FbgemmSparse.h>

#include "fbgemm.h"

const char *peer_prepare(const problem *) { return fbgemm_version(); }

// The product has no threads of its own, so each takes some of the rows.
void peer_call(const problem *p) {
    long m = p->size[0], n = p->size[1];
    on_each_thread(p, [&](int thread) {
        long first = m * thread / p->threads, end = m * (thread + 1) / p->threads;
        fbgemm::SparseDenseMM(end - first, n, static_cast<const int *>(p->operand[0]) + first, static_cast<const int *>(p->operand[1]),
                              static_cast<const float *>(p->operand[2]), static_cast<const float *>(p->operand[3]), n,
                              static_cast<float *>(p->operand[4]) + first * n, n);
    });
}
