// c = a·wᵀ for float32 a and c, and weights in one of ggml's block formats. The sizes are
// m, n, k and the format's number. ggml keeps the weights as they are or repacks them,
// whichever a short trial finds faster.
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cpu.h>
#include <ggml.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "peer.h"

struct product {
    struct ggml_cgraph *graph;
    struct ggml_cplan plan;
};

static struct product best;

// prepare returns a product without a graph if that kind of buffer does not take the weights.
static struct product prepare(const struct problem *p, ggml_backend_buffer_type_t kind) {
    long m = p->size[0], n = p->size[1], k = p->size[2];
    struct ggml_init_params params = {.mem_size = 1 << 20, .no_alloc = true};
    struct ggml_context *weights = ggml_init(params), *rest = ggml_init(params);
    struct ggml_tensor *w = ggml_new_tensor_2d(weights, p->size[3], k, n);
    if (!ggml_backend_alloc_ctx_tensors_from_buft(weights, kind)) return (struct product){0};
    if (kind != ggml_backend_cpu_buffer_type() && !w->extra) return (struct product){0};
    ggml_backend_tensor_set(w, p->operand[1], 0, ggml_nbytes(w));

    struct ggml_tensor *a = ggml_new_tensor_2d(rest, GGML_TYPE_F32, k, m), *c = ggml_mul_mat(rest, w, a);
    a->data = p->operand[0];
    c->data = p->operand[2];
    struct product product = {.graph = ggml_new_graph(rest)};
    ggml_build_forward_expand(product.graph, c);
    struct ggml_threadpool_params threads = ggml_threadpool_params_default(p->threads);
    product.plan = ggml_graph_plan(product.graph, p->threads, ggml_threadpool_new(&threads));
    product.plan.work_data = aligned_alloc(64, (product.plan.work_size / 64 + 1) * 64);
    return product;
}

static int64_t shortest_call(struct product *product) {
    int64_t least = INT64_MAX, first = ggml_time_us();
    for (int calls = 0; calls < 2 || ggml_time_us() - first < 10000; calls++) {
        int64_t start = ggml_time_us();
        ggml_graph_compute(product->graph, &product->plan);
        int64_t took = ggml_time_us() - start;
        if (took < least) least = took;
    }
    return least;
}

const char *peer_prepare(const struct problem *p) {
    ggml_cpu_init();
    ggml_backend_reg_t cpu = ggml_backend_cpu_reg();
    ggml_backend_dev_get_extra_bufts_t others = ggml_backend_reg_get_proc_address(cpu, "ggml_backend_dev_get_extra_bufts");
    best = prepare(p, ggml_backend_cpu_buffer_type());
    if (!best.graph) return NULL;
    for (ggml_backend_buffer_type_t *kind = others(ggml_backend_reg_dev_get(cpu, 0)); *kind; kind++) {
        struct product repacked = prepare(p, *kind);
        if (repacked.graph && shortest_call(&repacked) < shortest_call(&best)) best = repacked;
    }
    static char version[100];
    const char *isa = ggml_cpu_has_avx512() ? "AVX-512" : ggml_cpu_has_avx2() ? "AVX2" : ggml_cpu_has_neon() ? "NEON" : "no vectors";
    snprintf(version, sizeof version, "%s (%s%s)", ggml_version(), isa, ggml_cpu_has_avx512_vnni() || ggml_cpu_has_avx_vnni() ? " VNNI" : "");
    return version;
}

void peer_call(const struct problem *p) {
    (void)p;
    ggml_graph_compute(best.graph, &best.plan);
}
