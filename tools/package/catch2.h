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

#include "matcher.h"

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

  std::span<const ArrayView> views() const { return views_; }

 private:
  void add(auto elements) { views_.push_back({std::as_bytes(elements), sizeof elements[0]}); }

  std::vector<ArrayView> views_;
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
  explicit ConformsTo(const Call& call, const Ranges&... inputs)
      : comparand_(call, Arrays(std::tie(inputs...)).views()) {}

  /// The arithmetic admitted to, such as "multiplicands=tf32".
  ConformsTo& under(std::string_view profile) {
    comparand_.admit(profile);
    return *this;
  }

  /// Says that the inputs are independent, zero-mean and of one scale: the precision gate applies.
  ConformsTo& onIndependentInputs() {
    comparand_.takeAsIndependent();
    return *this;
  }

  bool match(const Arrays& outputs) const override {
    fault_ = comparand_.faultIn(outputs.views());
    return fault_.empty();
  }

  std::string describe() const override {
    return "conforms to " + comparand_.describe() + (fault_.empty() ? "" : ", but " + fault_);
  }

 private:
  Comparand comparand_;
  mutable std::string fault_;  // Catch2 asks for the description after a match.
};

}  // namespace ulpine
