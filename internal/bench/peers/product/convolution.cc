// One pass of a square convolution through oneDNN. The sizes are the batch, the input's and
// the output's side and channels, the taps, stride and padding, which of the operands (input,
// weights, output) is the result, and whether channels come first. oneDNN picks its own
// layouts, and each call converts from and to the operands', as a twin has to.
#include <cstdio>
#include <dnnl.hpp>
#include <unordered_map>

#include "peer.h"

using namespace dnnl;

static engine cpu(engine::kind::cpu, 0);
static stream queue(cpu);
static primitive pass;
static std::unordered_map<int, memory> arguments;
static memory given[3], own[3];
static reorder conversion[3];
static long result;

template <class Primitive, class Plan>
static void use(const Plan &plan, const memory::desc (&layout)[3], const int (&role)[3]) {
    pass = Primitive(plan);
    for (int i = 0; i < 3; i++) {
        own[i] = given[i];
        if (layout[i] != given[i].get_desc()) {
            own[i] = memory(layout[i], cpu);
            conversion[i] = i == result ? reorder(own[i], given[i]) : reorder(given[i], own[i]);
        }
        arguments[role[i]] = own[i];
    }
}

const char *peer_prepare(const struct problem *p) {
    using tag = memory::format_tag;
    const long *n = p->size;
    memory::dims shape[3] = {{n[0], n[3], n[1], n[1]}, {n[4], n[3], n[5], n[5]}, {n[0], n[4], n[2], n[2]}};
    memory::dims stride = {n[6], n[6]}, pad = {n[7], n[7]};
    tag image = n[9] ? tag::nchw : tag::nhwc, filter = n[9] ? tag::oihw : tag::hwio;
    memory::desc any[3];
    result = n[8];
    for (int i = 0; i < 3; i++) {
        given[i] = memory({shape[i], memory::data_type::f32, i == 1 ? filter : image}, cpu, p->operand[i]);
        any[i] = {shape[i], memory::data_type::f32, i == 1 || n[9] ? tag::any : image};
    }
    auto direct = algorithm::convolution_direct;
    convolution_forward::primitive_desc forward(cpu, prop_kind::forward_training, direct, any[0], any[1], any[2], stride, pad, pad);
    if (result == 0) {
        convolution_backward_data::primitive_desc plan(cpu, direct, any[0], any[1], any[2], stride, pad, pad, forward);
        use<convolution_backward_data>(plan, {plan.diff_src_desc(), plan.weights_desc(), plan.diff_dst_desc()},
                                       {DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST});
    } else if (result == 1) {
        convolution_backward_weights::primitive_desc plan(cpu, direct, any[0], any[1], any[2], stride, pad, pad, forward);
        use<convolution_backward_weights>(plan, {plan.src_desc(), plan.diff_weights_desc(), plan.diff_dst_desc()},
                                          {DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_DST});
    } else {
        use<convolution_forward>(forward, {forward.src_desc(), forward.weights_desc(), forward.dst_desc()},
                                 {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST});
    }
    static char text[32];
    snprintf(text, sizeof text, "%d.%d.%d", version()->major, version()->minor, version()->patch);
    return text;
}

void peer_call(const struct problem *) {
    for (int i = 0; i < 3; i++) {
        if (i != result && conversion[i]) conversion[i].execute(queue, given[i], own[i]);
    }
    pass.execute(queue, arguments);
    if (conversion[result]) conversion[result].execute(queue, own[result], given[result]);
    queue.wait();
}
