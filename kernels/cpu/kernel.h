// A kernel is a function, a signature and a claim. Defining a `Kernel` adds it to the backend.
#pragma once

#include <functional>
#include <type_traits>
#include <utility>

#include "kernels/cpu/operands.h"
#include "kernels/cpu/signature.h"

namespace ulpine::kernels::cpu {

/// Every kernel is repeatable, whatever the number of threads. This is what it promises besides.
struct Claim {
  double maxUlp = 0;  ///< As `ulpine_claim::max_ulp`.
  bool batchInvariant = false;
};

/// The result is one IEEE operation on each element.
inline constexpr Claim correctlyRounded{.maxUlp = 0.5, .batchInvariant = true};
/// Every row goes through the same arithmetic, wherever it lies.
inline constexpr Claim rowByRow{.batchInvariant = true};

/// A call that has been checked against its kernel's signature.
struct Arguments {
  struct Tensor {
    void* data;
    PackedMatrices* packed;
  };
  Type type;
  std::vector<Tensor> tensors;
  Signature::Sizes sizes;
  std::span<const float> scalars;

  /// Parameter `index` of a function that takes the tensors, then the sizes, then the scalars.
  template <class Parameter>
  Parameter get(Size index) const {
    if constexpr (std::is_same_v<Parameter, Input>) {
      return {tensors[index].data, type, tensors[index].packed};
    } else if constexpr (std::is_same_v<Parameter, Output>) {
      return {tensors[index].data, type};
    } else if constexpr (std::is_pointer_v<Parameter>) {
      return static_cast<Parameter>(tensors[index].data);
    } else if constexpr (std::is_same_v<Parameter, Size>) {
      return sizes[index - tensors.size()];
    } else {
      return scalars[index - tensors.size() - sizes.size()];
    }
  }
};

/// How a kernel uses a tensor.
struct Access {
  Size elementBytes;  ///< 0 for the storage type.
  bool writes;

  template <class Parameter>
  static Access of() {
    using Element = std::remove_pointer_t<Parameter>;
    if constexpr (std::is_pointer_v<Parameter>) return {sizeof(Element), !std::is_const_v<Element>};
    return {0, std::is_same_v<Parameter, Output>};
  }
};

struct Kernel {
  /// `function` takes each tensor as an `Input`, an `Output` or, where its type is fixed, a
  /// pointer; then each size as a `Size`; then each scalar as a `float`.
  template <class... Parameters>
  Kernel(std::int64_t target, std::string_view signature, void (*function)(Parameters...),
         Claim claim = {})
      : signature(signature),
        claim(claim),
        accesses{Access::of<Parameters>()...},
        run([function](const Arguments& arguments) {
          apply(function, arguments, std::index_sequence_for<Parameters...>());
        }) {
    enrol(target);
  }

  Size scalarCount() const {
    return accesses.size() - signature.operandCount() - signature.sizeCount();
  }

  Signature signature;
  Claim claim;
  std::vector<Access> accesses;  ///< One for each parameter.
  std::function<void(const Arguments&)> run;

 private:
  template <class... Parameters, Size... indices>
  static void apply(void (*function)(Parameters...), const Arguments& arguments,
                    std::index_sequence<indices...>) {
    function(arguments.get<Parameters>(indices)...);
  }

  void enrol(std::int64_t target) const;
};

/// The kernels of one Highway target, by op.
using Kernels = std::map<std::string_view, const Kernel*>;

/// By Highway's bit for the target. Better targets have lower bits, and so come first.
const std::map<std::int64_t, Kernels>& kernelsByTarget();

}  // namespace ulpine::kernels::cpu
