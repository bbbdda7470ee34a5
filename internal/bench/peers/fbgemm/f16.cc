// c = a·b in float32, with sizes m, n, k. b is packed beforehand, as float16.
#include <cstdint>

#include "fbgemm.h"

// FbgemmFP16.h needs headers of asmjit that PyTorch does not ship, so the two symbols
// are declared here. Going through PyTorch's operator would add its time to FBGEMM's.
namespace fbgemm {
template <typename T> struct TypeConverter;

template <typename T, typename C = TypeConverter<T>> class PackedGemmMatrixB {
    alignas(16) char fields[256]; // several times what they take

public:
    PackedGemmMatrixB(matrix_op_t, int rows, int columns, float alpha, const float *b, int block_rows = 512);
};

template <typename T>
void cblas_gemm_compute(matrix_op_t, int m, const float *a, const PackedGemmMatrixB<T> &b, float beta, float *c, int thread, int threads);
} // namespace fbgemm

using namespace fbgemm;

static PackedGemmMatrixB<uint16_t> *weights;

const char *peer_prepare(const problem *p) {
    weights = new PackedGemmMatrixB<uint16_t>(matrix_op_t::NoTranspose, p->size[2], p->size[1], 1, static_cast<const float *>(p->operand[1]));
    return fbgemm_version();
}

void peer_call(const problem *p) {
    on_each_thread(p, [&](int thread) {
        cblas_gemm_compute(matrix_op_t::NoTranspose, p->size[0], static_cast<const float *>(p->operand[0]), *weights,
                           0, static_cast<float *>(p->operand[2]), thread, p->threads);
    });
}
