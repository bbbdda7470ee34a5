// What the drivers of FBGEMM share.
#ifndef QUERN_FBGEMM_H
#define QUERN_FBGEMM_H

#include <fbgemm/Utils.h>
#include <omp.h>

#include "peer.h"

// FBGEMM has no version of its own inside PyTorch, so this names its kernels.
inline const char *fbgemm_version() {
    switch (fbgemm::fbgemmInstructionSet()) {
    case fbgemm::inst_set_t::avx2: return "of PyTorch (AVX2)";
    case fbgemm::inst_set_t::avx512: return "of PyTorch (AVX-512)";
    case fbgemm::inst_set_t::avx512_vnni: return "of PyTorch (AVX-512 VNNI)";
    default: return "of PyTorch";
    }
}

// FBGEMM starts no threads: each of the caller's does its part of the work.
template <typename Part> void on_each_thread(const problem *p, Part part) {
    if (p->threads == 1) return part(0);
#pragma omp parallel num_threads(p->threads)
    part(omp_get_thread_num());
}

#endif
