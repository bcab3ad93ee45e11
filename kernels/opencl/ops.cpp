#include "ops.h"

#include <string_view>

namespace ulpine::kernels::opencl {
namespace {

/// The product of the sizes at these positions.
template <int... Positions>
std::uint64_t product([[maybe_unused]] const std::uint64_t* sizes) {
  return (sizes[Positions] * ... * 1);
}

// Nothing races, so every kernel is repeatable. OpenCL fixes the bits of +, × and fma only: a
// device may give exp or a quotient other bits in another work-item, so their users claim no more.
constexpr std::uint32_t repeatable = ULPINE_CLAIM_REPEATABLE;
constexpr std::uint32_t invariant = repeatable | ULPINE_CLAIM_BATCH_INVARIANT;

constexpr Op ops[] = {
    {"add", product<0>, invariant, 0.5},              // n
    {"argmax", product<>, repeatable},                // 1
    {"attention", product<0, 2>, repeatable},         // t·heads
    {"causal_matmul", product<0, 1, 2>, repeatable},  // t·heads·dim
    {"causal_softmax", product<0, 1>, repeatable},    // t·heads
    {"embed", product<0, 2>, invariant, 0.5},         // t·cols
    {"exp", product<0>, repeatable, 3},               // n
    {"gelu", product<0>, repeatable},                 // n
    {"layer_norm", product<0>, repeatable},           // rows
    {"linear", product<0, 2>, invariant},             // m·n
    {"masked_scores", product<0, 1, 0>, repeatable},  // t·heads·t
    {"matmul", product<0, 2>, invariant},             // m·n
    {"matmul_t", product<0, 2>, invariant},           // m·n
    {"sample_top_k", product<>, repeatable},          // 1
    {"softmax", product<0>, repeatable},              // rows
    {"tanh", product<0>, repeatable, 3.5},            // n
    {"top_k", product<>, repeatable},                 // 1
};

}  // namespace

const Op* findOp(const ulpine_call& call) {
  if (std::string_view(call.type) != "f32") return nullptr;
  for (const Op& op : ops) {
    if (std::string_view(call.op) == op.name) return &op;
  }
  return nullptr;
}

}  // namespace ulpine::kernels::opencl
