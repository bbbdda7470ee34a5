// Makes a peer of a plain C function, kernel, whose parameters are the operands.
#include "peer.h"

// kernel is compiled apart, with at most this many pointer parameters. The
// System V and Arm calling conventions let it ignore the surplus ones.
void kernel(void *, void *, void *, void *, void *, void *, void *, void *, void *, void *);

const char *peer_prepare(const struct problem *p) {
    (void)p;
    return __VERSION__;
}

void peer_call(const struct problem *p) {
    void **o = p->operand;
    kernel(o[0], o[1], o[2], o[3], o[4], o[5], o[6], o[7], o[8], o[9]);
}
