// c = a·b for uint8 a and int8 b, with sizes m, n, k. b is packed beforehand.
//
// With REQUANTIZE, c is uint8, after a scale for each column, a bias and ReLU. Three
// more operands give those scales, the bias, and the scales of a and c. Two more sizes
// give the zero points of a and c.
#include <fbgemm/Fbgemm.h>

#include <vector>

#include "fbgemm.h"

using namespace fbgemm;

static PackBMatrix<int8_t> *weights;
static std::vector<uint8_t *> packing; // each thread's room for a block of a
static std::vector<int32_t> sums, column_sums, zeros;
static std::vector<float> products, multipliers;

const char *peer_prepare(const problem *p) {
    long m = p->size[0], n = p->size[1], k = p->size[2];
    auto *b = static_cast<const int8_t *>(p->operand[1]);
    weights = new PackBMatrix<int8_t>(matrix_op_t::NoTranspose, k, n, b, n);
    for (int i = 0; i < p->threads; i++)
        packing.push_back(static_cast<uint8_t *>(fbgemmAlignedAlloc(64, PackAMatrix<uint8_t>::packedBufferSize())));
#ifdef REQUANTIZE
    auto *scales = static_cast<const float *>(p->operand[3]), *ends = static_cast<const float *>(p->operand[5]);
    column_sums.resize(n);
    zeros.resize(n);
    for (long j = 0; j < n; j++) {
        for (long i = 0; i < k; i++) column_sums[j] += b[i * n + j];
        products.push_back(ends[0] * scales[j]);
        multipliers.push_back(products[j] / ends[1]);
    }
#endif
    sums.resize(m * n);
    return fbgemm_version();
}

void peer_call(const problem *p) {
    long m = p->size[0], n = p->size[1], k = p->size[2];
    on_each_thread(p, [&](int thread) {
        PackAMatrix<uint8_t> a(matrix_op_t::NoTranspose, m, k, static_cast<const uint8_t *>(p->operand[0]), k, packing[thread]);
#ifdef REQUANTIZE
        DoNothing<> nothing;
        ReQuantizeOutput<true, QuantizationGranularity::OUT_CHANNEL, float> output(
            nothing, multipliers.data(), p->size[4], p->size[3], zeros.data(), nullptr, column_sums.data(),
            static_cast<const float *>(p->operand[4]), n, 1, products.data());
        fbgemmPacked(a, *weights, static_cast<uint8_t *>(p->operand[2]), sums.data(), n, output, thread, p->threads);
#else
        DoNothing<int32_t, int32_t> nothing;
        auto *c = static_cast<int32_t *>(p->operand[2]);
        fbgemmPacked(a, *weights, c, c, n, memCopy<>(nothing), thread, p->threads);
#endif
    });
}
