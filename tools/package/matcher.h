// What catch2.h needs of the judge.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "conformance/cases/call.h"
#include "conformance/data/errors.h"

namespace ulpine {

/// The memory of one array.
struct ArrayView {
  std::span<const std::byte> bytes;
  std::size_t elementBytes;
};

/// A call, with its own copy of the inputs. Each member throws InputError.
class Comparand {
 public:
  /// `inputs` are the operands that the op reads, in order.
  Comparand(Call call, std::span<const ArrayView> inputs);

  void admit(std::string_view profileChanges);
  void takeAsIndependent() { independent_ = true; }

  /// What is wrong with these outputs; empty if nothing is.
  std::string faultIn(std::span<const ArrayView> outputs) const;
  /// "softmax at rows=2 cols=3"
  std::string describe() const;

 private:
  Call call_;
  std::vector<std::vector<std::byte>> inputs_;
  std::string profile_;
  bool independent_ = false;
};

}  // namespace ulpine
