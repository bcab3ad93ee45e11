// One call of an op with its inputs: what every command generates, runs, judges and stores.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "conformance/cases/op.h"
#include "conformance/targets/devices/device.h"

namespace ulpine {

struct Case {
  /// With every operand zero. Throws InputError if the op does not take these sizes and scalars.
  explicit Case(Call call);
  /// Also throws if a tensor is not of its operand's type and number of elements, or if
  /// an index is out of range.
  Case(Call call, std::vector<Tensor> operands);

  const Op* op;
  Call call;
  /// In the op's order, as they are before the call. A pure output's contents mean nothing.
  std::vector<Tensor> operands;
  std::string family;
  Inputs inputs = Inputs::any;

  std::size_t size(std::string_view name) const { return call.sizes[op->sizeIndex(name)]; }
  double scalar(std::string_view name) const { return call.scalars[op->scalarIndex(name)]; }
  const Tensor& operator[](std::string_view name) const { return operands[op->operandIndex(name)]; }
  Tensor& operator[](std::string_view name) { return operands[op->operandIndex(name)]; }
  std::vector<double> values(std::string_view name) const { return (*this)[name].values(); }
  /// Exact for every storage type, and no copy for f32.
  Tensor floats(std::string_view name) const { return (*this)[name].as(Type::f32); }

  Expectation expect(const Profile& profile) const { return op->expect(*this, profile); }
};

/// Whether every element lies in [low, high].
bool allWithin(const Tensor& tensor, double low, double high);

/// "y[2,17]"
std::string elementName(const Case& subject, std::size_t operand, std::size_t index);
/// "rows=1 cols=257 eps=1e-05"
std::string describeCall(const Call& call);
/// The call, and the inputs themselves if they are few or mostly zero.
std::string describeCase(const Case& subject);

}  // namespace ulpine
