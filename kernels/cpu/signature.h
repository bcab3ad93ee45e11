// An op's name and shapes, against which every call is checked.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ulpine::kernels::cpu {

class Signature {
 public:
  using Sizes = std::span<const std::uint64_t>;

  /// `text` is "op; operands; sizes" or "op; operands; sizes; conditions", as in
  ///
  ///     attention; q[t,heads,dim] k[past+t,kv_heads,dim] ...; t past? heads ...; heads/kv_heads
  ///
  /// An extent or a condition is a term, or the sum or quotient of two, and a term is a size or a
  /// number. A quotient must be whole. A size is at least 1 unless it is marked with "?".
  explicit Signature(std::string_view text);

  const std::string& op() const { return name; }
  std::size_t operandCount() const { return operands.size(); }
  std::size_t sizeCount() const { return sizeNames.size(); }
  const std::string& operandName(std::size_t index) const { return operands[index].name; }

  /// Throws `BadCall` unless the op exists at these sizes.
  void check(Sizes sizes) const;
  /// Throws `BadCall` if the operand is larger than any memory.
  std::uint64_t elementCount(std::size_t operand, Sizes sizes) const;

 private:
  struct Operand {
    std::string name;
    std::vector<std::string> extents;
  };

  std::uint64_t evaluate(std::string_view expression, Sizes sizes) const;

  std::string name;
  std::vector<Operand> operands;
  std::vector<std::string> sizeNames;
  std::vector<bool> mayBeZero;
  std::vector<std::string> conditions;
};

}  // namespace ulpine::kernels::cpu
