// A Catch2 matcher that judges an output as `ulpine check` does:
//
//   CHECK_THAT(y, ulpine::ConformsTo({"softmax", ulpine::Type::f32, {rows, cols}}, x));
//
// Include Catch2 first, version 2 or 3 with its matchers, and link ulpine::judge.
#pragma once

#include <algorithm>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "conformance/data/errors.h"
#include "conformance/judge/verdict/given.h"

namespace ulpine {

/// The memory of one contiguous range, or of each in a tuple.
class Arrays {
 public:
  template <std::ranges::contiguous_range Range>
  Arrays(const Range& range) : Arrays(std::tie(range)) {}

  template <class... Ranges>
  Arrays(const std::tuple<Ranges...>& ranges) {
    std::apply([&](const auto&... each) { (add(std::span(each)), ...); }, ranges);
  }

  /// `operands`, with these in place of those that have the role. Throws InputError.
  std::vector<Tensor> into(std::vector<Tensor> operands, const Op& op,
                           bool (Operand::*role)() const) const {
    if (std::ranges::count_if(op.operands, role) != std::ssize(arrays_))
      throw InputError("the wrong number of arrays for " + op.name + ": " + op.signature());
    auto array = arrays_.begin();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!(op.operands[i].*role)()) continue;
      Tensor& tensor = operands[i];
      if (array->elementBytes != bytesOf(tensor.type()) ||
          array->bytes.size() != tensor.bytes().size()) {
        throw InputError(op.operands[i].name + " should have " + std::to_string(tensor.size()) +
                         " elements of " + std::string(nameOf(tensor.type())));
      }
      std::ranges::copy((array++)->bytes, tensor.editBytes().begin());
    }
    return operands;
  }

 private:
  struct Array {
    std::span<const std::byte> bytes;
    std::size_t elementBytes;
  };

  void add(auto elements) { arrays_.push_back({std::as_bytes(elements), sizeof elements[0]}); }

  std::vector<Array> arrays_;
};

#if CATCH_VERSION_MAJOR == 2
using ArraysMatcher = Catch::MatcherBase<Arrays>;
#else
using ArraysMatcher = Catch::Matchers::MatcherBase<Arrays>;
#endif

/// Matches the op's output, or `std::tie` of its outputs. Arrays that do not fit the call, and
/// inputs outside the domain, throw InputError.
class ConformsTo final : public ArraysMatcher {
 public:
  /// `inputs` are the operands that the op reads, in order, as they were before the call.
  template <std::ranges::contiguous_range... Ranges>
  explicit ConformsTo(const Call& call, const Ranges&... inputs) : subject_(call) {
    subject_.operands =
        Arrays(std::tie(inputs...)).into(subject_.operands, *subject_.op, &Operand::isRead);
  }

  /// The arithmetic admitted to, such as "multiplicands=tf32".
  ConformsTo& under(std::string_view profile) {
    profile_ = profile_.with(profile);
    return *this;
  }

  /// Says that the inputs are independent, zero-mean and of one scale: the precision gate applies.
  ConformsTo& onIndependentInputs() {
    subject_.inputs = Inputs::independent;
    return *this;
  }

  bool match(const Arrays& outputs) const override {
    const GivenCase given(subject_.call, subject_.operands, profile_, subject_.inputs);
    const Measurement found =
        given.judge(outputs.into(subject_.operands, *subject_.op, &Operand::isWritten));
    if (!found.fault && found.evidence == 0)
      throw InputError("on these inputs no bound is tight enough to exclude anything");
    fault_ = found.fault ? ", but " + found.fault->where + ' ' + found.fault->what : "";
    return !found.fault;
  }

  std::string describe() const override {
    return "conforms to " + subject_.op->name + " at " + describeCall(subject_.call) + fault_;
  }

 private:
  Case subject_;
  Profile profile_;
  mutable std::string fault_;  // Catch2 asks for the description after a match.
};

}  // namespace ulpine
