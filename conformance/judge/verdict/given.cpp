#include "conformance/judge/verdict/given.h"

#include <fmt/core.h>

#include "conformance/data/errors.h"

namespace ulpine {
namespace {

void requireInDomain(const Case& subject, std::size_t operand, const Expected& expected) {
  if (expected.elements.empty() && expected.allowed.empty()) {
    throw InputError(fmt::format("these inputs are outside the domain of {}: no {} is right",
                                 subject.op->name, subject.op->operands[operand].name));
  }
  const double largest = formatOf(subject.call.type).largest();
  for (std::size_t at = 0; at < expected.elements.size(); ++at) {
    const auto [value, bound, scale, typical] = expected.elements[at];
    if ((std::abs(value) <= largest && bound >= 0) || (std::isinf(value) && bound == 0)) continue;
    throw InputError(fmt::format(
        "these inputs are outside the domain of {} in {}: {} is {:.9g}, with no bound",
        subject.op->name, nameOf(subject.call.type), elementName(subject, operand, at), value));
  }
}

}  // namespace

GivenCase::GivenCase(Call call, std::vector<Tensor> operands, const Profile& profile, Inputs inputs)
    : subject_(std::move(call), std::move(operands)), profile_(profile) {
  subject_.inputs = inputs;
  expectation_ = subject_.expect(profile);
  auto expected = expectation_.begin();
  for (std::size_t i = 0; i < subject_.operands.size(); ++i) {
    if (subject_.op->operands[i].isWritten()) requireInDomain(subject_, i, *expected++);
  }
}

}  // namespace ulpine
