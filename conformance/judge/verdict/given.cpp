#include "conformance/judge/verdict/given.h"

#include <fmt/core.h>

#include "conformance/data/errors.h"

namespace ulpine {
namespace {

void requireInDomain(const Case& testCase, std::size_t operand, const Expected& expected) {
  if (expected.elements.empty() && expected.allowed.empty()) {
    throw InputError(fmt::format("these inputs are outside the domain of {}: no {} is right",
                                 testCase.op->name, testCase.op->operands[operand].name));
  }
  const Type type = testCase.operands[operand].type();
  const double largest = isFloating(type) ? formatOf(type).largest() : 0x1p32;
  for (std::size_t at = 0; at < expected.elements.size(); ++at) {
    const auto [value, bound, scale, typical] = expected.elements[at];
    if ((std::abs(value) <= largest && bound >= 0) || (std::isinf(value) && bound == 0)) continue;
    throw InputError(fmt::format(
        "these inputs are outside the domain of {} in {}: {} is {:.9g}, with no bound",
        testCase.op->name, nameOf(testCase.call.type), elementName(testCase, operand, at), value));
  }
}

}  // namespace

GivenCase::GivenCase(const Op& op, Call call, std::vector<Tensor> operands, const Profile& profile,
                     Inputs inputs)
    : testCase_(op, std::move(call), std::move(operands)), profile_(profile) {
  testCase_.inputs = inputs;
  expectation_ = testCase_.expect(profile);
  auto expected = expectation_.begin();
  for (std::size_t i = 0; i < testCase_.operands.size(); ++i) {
    if (testCase_.op->operands[i].isWritten()) requireInDomain(testCase_, i, *expected++);
  }
}

}  // namespace ulpine
