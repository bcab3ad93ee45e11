#include "tools/package/matcher.h"

#include <fmt/format.h>
#include <algorithm>

#include "conformance/data/bytes.h"
#include "conformance/judge/check/given.h"
#include "conformance/ops/catalogue.h"
#include "conformance/targets/definitions/op_files.h"

namespace ulpine {
namespace {

/// Copies `arrays` into the operands that have the role.
void copyInto(Case& testCase, bool (Operand::*role)() const, std::span<const ArrayView> arrays) {
  const Op& op = *testCase.op;
  if (std::ranges::count_if(op.operands, role) != std::ssize(arrays))
    throw InputError("the wrong number of arrays for " + op.name + ": " + op.signature());
  auto array = arrays.begin();
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    if (!(op.operands[i].*role)()) continue;
    Tensor& tensor = testCase.operands[i];
    if (array->elementBytes != bytesOf(tensor.type()) ||
        array->bytes.size() != tensor.bytes().size())
      throw InputError(fmt::format("{} should have {} elements of {}", op.operands[i].name,
                                   tensor.size(), nameOf(tensor.type())));
    copyBytes((array++)->bytes, tensor.editBytes().data());
  }
}

Case emptyCaseOf(Call call) {
  const Op& op = *opsCalled(call.op).front();
  call.op = op.name;
  return {op, std::move(call)};
}

}  // namespace

Comparand::Comparand(Call call, std::span<const ArrayView> inputs) : call_(std::move(call)) {
  Case testCase = emptyCaseOf(call_);
  copyInto(testCase, &Operand::isRead, inputs);
  for (const Tensor& tensor : testCase.operands)
    inputs_.emplace_back(tensor.bytes().begin(), tensor.bytes().end());
}

void Comparand::admit(std::string_view profileChanges) {
  profile_ = Profile().with(profile_).with(profileChanges).name();
}

std::string Comparand::faultIn(std::span<const ArrayView> outputs) const {
  Case testCase = emptyCaseOf(call_);
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    copyBytes(inputs_[i], testCase.operands[i].editBytes().data());
  const GivenCase given(*testCase.op, testCase.call, testCase.operands, Profile().with(profile_),
                        independent_ ? Inputs::independent : Inputs::any);
  copyInto(testCase, &Operand::isWritten, outputs);
  const Measurement found = given.judge(testCase.operands);
  if (!found.fault) return "";
  const std::string cause = given.causeOf(*found.fault, testCase.operands);
  return found.fault->where + ' ' + found.fault->what +
         (cause.empty() ? "" : ". Likely cause: " + cause);
}

std::string Comparand::describe() const {
  const Op& op = *opsCalled(call_.op).front();
  return op.name + " at " + describeCall(op, call_);
}

}  // namespace ulpine
