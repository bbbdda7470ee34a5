// c = a·b through oneDNN, with sizes m, n, k. It has no float64 product.
#include <dnnl.h>
#include <stdio.h>

#include "peer.h"
#include "transposes.h"

const char *peer_prepare(const struct problem *p) {
    (void)p; // its threads follow OMP_NUM_THREADS
    static char text[32];
    const dnnl_version_t *v = dnnl_version();
    snprintf(text, sizeof text, "%d.%d.%d", v->major, v->minor, v->patch);
    return sizeof(REAL) == sizeof(float) ? text : NULL;
}

void peer_call(const struct problem *p) {
    long m = p->size[0], n = p->size[1], k = p->size[2];
    dnnl_sgemm(TRANS_A ? 'T' : 'N', TRANS_B ? 'T' : 'N', m, n, k,
               1, p->operand[0], TRANS_A ? m : k, p->operand[1], TRANS_B ? k : n, 0, p->operand[2], n);
}
