// What an op's host code sees: it names its operands' shapes and lists dispatches, from the sizes
// alone. So `supports` and `run` are the same code, and a refused call has recorded nothing.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace ulpine::kernels::vulkan {

using Size = uint64_t;
using Shape = std::initializer_list<Size>;

/// Invocations in every workgroup: the most that every device allows.
inline constexpr Size groupSize = 128;
/// Mesa 22's lavapipe silently ends an invocation's loops once they total 65,535 iterations. The
/// rest is left for team reductions and the like. It also keeps a dispatch short on a display GPU.
inline constexpr Size loopBudget = 60'000;
/// Bytes in an element of f32, i32 or u32.
inline constexpr Size wordBytes = 4;

constexpr Size ceilDivide(Size a, Size b) { return (a + b - 1) / b; }
constexpr Size smaller(Size a, Size b) { return a < b ? a : b; }

/// The smallest team, up to a workgroup, in which no lane has more than `perLane` of `length`.
Size teamSize(Size length, Size perLane = 16);

/// Consecutive rows that one dispatch handles.
struct Slab {
  Size first;
  Size count;
};

/// A stretch of an operand or of scratch memory. The default is empty, for an unused binding.
struct Tensor {
  bool isScratch = false;
  Size index = 0;  // Among the operands, or among the scratch tensors.
  Size elementBytes = wordBytes;
  Size first = 0;
  Size elements = 0;
  Size rowElements = 0;  // 0 if every slab needs all of it.

  Tensor rows(Slab slab) const;
  /// The same tensor, shared by all rows as a bias is.
  Tensor broadcast() const;
  /// Without its first `count` elements.
  Tensor skip(Size count) const;
};

/// One run of a shader; glsl/tensors.glsl is the other side.
struct Dispatch {
  const char* shader = nullptr;  // The op's own unless given.
  uint32_t variant = 0;          // The shader's VARIANT.
  Size items = 0;
  Size lanes = 1;       // Invocations that share an item: a power of two up to `groupSize`.
  Size iterations = 0;  // Of all the loops of one invocation, at most.
  std::vector<Tensor> tensors;
  std::vector<Size> parameters;  // The op's scalars follow them.
};

struct PlanLimits {
  Size bindingBytes;  // That a tensor may have, wherever it starts.
  Size bindings;
  Size bufferBytes;
  bool onCpu;  // Whether to choose shaders for a driver that runs them on the CPU.
  /// Of the cooperative matrices that products run on; 0 if they use none.
  uint32_t matrixSide = 0;
};

class Plan {
 public:
  Plan(const Size* sizes, Size storageBytes, PlanLimits limits)
      : sizes_(sizes), storageBytes_(storageBytes), limits_(limits) {}

  template <Size count>
  std::array<Size, count> sizes() const {
    std::array<Size, count> copy{};
    for (Size i = 0; i < count; ++i) copy[i] = sizes_[i];
    return copy;
  }

  /// The call's next operand, whose rows lie along the first axis. Elements have the storage type
  /// unless `elementBytes` is given. Only `optionalOperand` may be empty.
  Tensor operand(Shape shape, Size elementBytes = 0);
  Tensor optionalOperand(Shape shape, Size elementBytes = 0);
  Tensor scratch(Shape shape, Size elementBytes = 0);

  /// Refuse a call that has no meaning, and one that these shaders cannot do.
  static void requireValid(bool condition, const char* rule);
  static void requireSupported(bool condition, const char* limit);

  const PlanLimits& limits() const { return limits_; }
  Size rowsPerBinding(Size rowBytes) const;
  /// Cuts `rows` into slabs of at most `most`, so that each slab of each tensor fits a binding.
  std::vector<Slab> slabs(Size rows, const std::vector<Tensor>& tensors,
                          Size most = UINT64_MAX) const;

  void dispatch(Dispatch dispatch);
  /// Runs the op's shader in slabs, with an invocation for each element of the first tensor.
  void perElement(const std::vector<Tensor>& tensors, const std::vector<Size>& parameters = {});
  /// Runs the op's shader in slabs, with a team for each row of the first tensor. Its parameter is
  /// the length of a row, along which it may loop three times.
  void perRow(const std::vector<Tensor>& tensors);

  const std::vector<Tensor>& operands() const { return operands_; }
  const std::vector<Tensor>& scratches() const { return scratches_; }
  const std::vector<Dispatch>& dispatches() const { return dispatches_; }

 private:
  Tensor declare(bool isScratch, Shape shape, Size elementBytes);

  const Size* sizes_;
  Size storageBytes_;
  PlanLimits limits_;
  std::vector<Tensor> operands_;
  std::vector<Tensor> scratches_;
  std::vector<Dispatch> dispatches_;
};

/// The plan of an op with `operands` tensors of n elements each.
template <Size operands>
void planElementwise(Plan& plan) {
  const auto [n] = plan.sizes<1>();
  for (Size i = 0; i < operands; ++i) plan.operand({n});
  plan.perElement(plan.operands());
}

/// The plan of an op with `operands` tensors of [rows, cols] each.
template <Size operands>
void planRowwise(Plan& plan) {
  const auto [rows, cols] = plan.sizes<2>();
  for (Size i = 0; i < operands; ++i) plan.operand({rows, cols});
  plan.perRow(plan.operands());
}

}  // namespace ulpine::kernels::vulkan
