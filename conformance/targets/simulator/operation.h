// Operations on scalars. Every instruction on vectors and matrices is translated into these.
#pragma once

#include <spirv/unified1/GLSL.std.450.h>
#include <array>
#include <map>
#include <span>
#include <spirv/unified1/spirv.hpp>

#include "conformance/targets/simulator/number.h"

namespace ulpine::simulator {

/// An invocation, by its index in the workgroup.
using Lane = std::uint16_t;
/// Ascending.
using Lanes = std::span<const Lane>;

/// The types of a result and of the first operand.
struct Form {
  Number result, operand;
};

/// Which bits of a result are undefined, when some of its operands' are.
enum class Spread : std::uint8_t {
  everywhere,
  inPlace,       ///< The same bits as in any operand.
  conjunction,   ///< Those that no defined 0 overrules.
  disjunction,   ///< Those that no defined 1 overrules.
  moved,         ///< The operation moves the first operand's bits, and so its undefined ones.
  upwards,       ///< From the lowest up, as carries go.
  product,       ///< The same, unless a factor is 0.
  floatProduct,  ///< Everywhere, unless one factor is 0 and the other cannot be NaN.
  bounded,       ///< Those that a number up to the second operand can have.
  selection
};

struct Operation {
  /// out[lane] = f(in[0][lane], …). Tells whether SPIR-V leaves any of those results undefined.
  using Run = bool (*)(Form form, Lanes lanes, Bits* out, const std::array<const Bits*, 3>& in);

  Run run;
  std::uint8_t arity;
  Spread spread = Spread::everywhere;
  /// What an invocation does when its result is undefined: "divides by 0".
  const char* misuse = nullptr;

  /// For one lane.
  bool apply(Form form, Bits& out, Bits a, Bits b = 0, Bits c = 0) const {
    static constexpr Lane only = 0;
    return run(form, {&only, 1}, &out, {&a, &b, &c});
  }
};

/// An instruction of SPIR-V's core or of GLSL.std.450.
struct Opcode {
  // NOLINTBEGIN(google-explicit-constructor): either kind of name stands for its operation.
  constexpr Opcode(spv::Op op) : key(op) {}
  constexpr Opcode(GLSLstd450 function) : key(0x10000 + unsigned(function)) {}
  // NOLINTEND(google-explicit-constructor)
  auto operator<=>(const Opcode&) const = default;

  unsigned key;
};

/// Null unless the instruction works on each component by itself.
const Operation* findOperation(Opcode opcode);

using Operations = std::map<Opcode, Operation>;
Operations integerOperations();
Operations floatOperations();

/// An `Operation::Run` from lambdas of (form, a, b, c) that capture nothing.
template <class Function, class IsUndefined = std::nullptr_t>
Operation::Run eachLane(Function /*function*/, IsUndefined /*isUndefined*/ = {}) {
  return [](Form form, Lanes lanes, Bits* out, const std::array<const Bits*, 3>& in) {
    const auto [a, b, c] = in;
    const Bits mask = form.result.mask();
    bool undefined = false;
    for (const Lane lane : lanes) {
      if constexpr (!std::is_null_pointer_v<IsUndefined>) {
        if (IsUndefined()(form, a[lane], b[lane], c[lane])) {
          undefined = true;
          continue;
        }
      }
      out[lane] = Bits(Function()(form, a[lane], b[lane], c[lane])) & mask;
    }
    return undefined;
  };
}

}  // namespace ulpine::simulator
