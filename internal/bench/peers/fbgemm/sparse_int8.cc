// c = a·b for sparse int8 a and uint8 b and c, after a scale for each row, a bias and
// ReLU. The sizes are m, n, k, and the zero points of b and c. The operands are a as a
// dense matrix, b, c, the rows' scales, the bias, and the scales of b and c.
// a is packed beforehand, into FBGEMM's blocks of 1×4.
#include <fbgemm/FbgemmSparse.h>

#include <vector>

#include "fbgemm.h"

using namespace fbgemm;

static std::vector<std::unique_ptr<BCSRMatrix<>>> parts; // each thread's rows
static std::vector<int32_t> zeros;
static std::vector<float> products;
static int32_t *sums;

static long first_row(const problem *p, int thread) { return p->size[0] * thread / p->threads; }

const char *peer_prepare(const problem *p) {
    long m = p->size[0], n = p->size[1], k = p->size[2];
    for (int thread = 0; thread < p->threads; thread++) {
        long first = first_row(p, thread);
        parts.push_back(fbgemmDenseToBCSR(first_row(p, thread + 1) - first, k, static_cast<const int8_t *>(p->operand[0]) + first * k));
    }
    auto *scales = static_cast<const float *>(p->operand[3]), *ends = static_cast<const float *>(p->operand[5]);
    for (long i = 0; i < m; i++) products.push_back(ends[0] * scales[i]);
    zeros.resize(m);
    sums = static_cast<int32_t *>(fbgemmAlignedAlloc(64, m * n * sizeof *sums));
    return fbgemm_version();
}

void peer_call(const problem *p) {
    long n = p->size[1];
    on_each_thread(p, [&](int thread) {
        long first = first_row(p, thread);
        trRequantizationParams_t output = {
            int32_t(p->size[3]), zeros.data(), int32_t(p->size[4]), static_cast<const float *>(p->operand[5])[1],
            parts[thread]->row_offsets.data(), nullptr, static_cast<const float *>(p->operand[4]) + first, products.data() + first};
        fbgemmSparseDenseInt8MM<true, QuantizationGranularity::OUT_CHANNEL>(
            n, parts[thread], static_cast<const uint8_t *>(p->operand[1]), n, sums + first * n,
            static_cast<uint8_t *>(p->operand[2]) + first * n, n, output);
    });
}
