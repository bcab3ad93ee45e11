// The oracle and the gates, on arrays that a user gives.
#include "conformance/judge/check/given.h"

#include "conformance/data/errors.h"
#include "conformance/judge/check/replay.h"
#include "conformance/judge/reach.h"
#include "conformance/judge/verdict/allowance.h"
#include "tools/python/native/bindings.h"

namespace ulpine::python {
namespace {

/// `tensors`, with `contents` in place of those whose operands have the role. Nothing is copied, so
/// the caller keeps the arrays alive.
std::vector<Tensor> withContents(std::vector<Tensor> tensors, const Op& op,
                                 bool (Operand::*role)() const,
                                 const std::vector<Bytes>& contents) {
  std::size_t next = 0;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!(op.operands[i].*role)()) continue;
    const Bytes& from = contents.at(next++);
    if (from.size() != tensors[i].bytes().size())
      throw InputError(op.operands[i].name + " has the wrong length");
    const std::shared_ptr<const std::byte> bytes(std::shared_ptr<void>(),
                                                 reinterpret_cast<const std::byte*>(from.data()));
    tensors[i] = Tensor::borrowing(tensors[i].type(), tensors[i].shape(), bytes);
  }
  return tensors;
}

GivenCase givenCase(const Op& op, std::string_view type, Sizes sizes, std::vector<float> scalars,
                    const std::vector<Bytes>& inputs, std::string_view profile, bool independent) {
  const Case empty(op, {op.name, storageTypeNamed(type), std::move(sizes), std::move(scalars)});
  return {op, empty.call, withContents(empty.operands, op, &Operand::isRead, inputs),
          Profile{.eager = true}.with(profile), independent ? Inputs::independent : Inputs::any};
}

std::vector<Tensor> afterCall(const GivenCase& given, const std::vector<Bytes>& outputs) {
  return withContents(given.testCase().operands, *given.testCase().op, &Operand::isWritten,
                      outputs);
}

/// For each element: the value, the least right answer and the greatest.
nb::ndarray<nb::numpy, double> rangesOf(const GivenCase& given, std::size_t output) {
  const FloatingPointScope defaults;
  const Expectation expectation = given.expectation();
  const std::vector<Estimate>& elements = expectation.at(output).elements;
  const Op& op = *given.testCase().op;
  const Type type = given.testCase().operands[op.writtenOperand(output)].type();
  auto table = std::make_unique<std::vector<double>>();
  table->reserve(3 * elements.size());
  for (const Estimate& estimate : elements) {
    const auto range = acceptedRange(estimate, type, given.profile());
    const auto [low, high] = range.value_or(std::pair(-infinity, infinity));
    table->insert(table->end(), {range ? estimate.value : std::nan(""), low, high});
  }
  double* data = table->data();
  return arrayOf(data, 3 * elements.size(), std::move(table));
}

/// 1 for each element of that output that is past its limit, and 0 for the others.
nb::ndarray<nb::numpy, std::uint8_t> wrongElementsOf(const GivenCase& given,
                                                     const std::vector<Bytes>& outputs,
                                                     std::size_t output) {
  const FloatingPointScope defaults;
  const std::size_t operand = given.testCase().op->writtenOperand(output);
  const Tensor got = afterCall(given, outputs)[operand];
  auto marks = std::make_unique<std::vector<std::uint8_t>>(got.size());
  std::uint8_t* data = marks->data();
  forEachWrongElement(given.testCase(), operand, got, given.profile(),
                      [=](std::size_t at) { data[at] = 1; });
  return arrayOf(data, got.size(), std::move(marks));
}

nb::bytes saveAsReplay(const GivenCase& given, const nb::bytes& folder, const nb::bytes& target) {
  const Replay replay{{{given.testCase(), {}}}, 1, target.c_str(), given.profile().name()};
  return nb::bytes(saveReplay(folder.c_str(), replay).c_str());
}

}  // namespace

void bindOracle(nb::module_& module) {
  using Outputs = const std::vector<Bytes>&;
  nb::class_<Fault>(module, "Fault")
      .def_prop_ro("gate", [](const Fault& fault) { return nameOf(fault.gate); })
      .def_ro("where", &Fault::where)
      .def_ro("what", &Fault::what);
  nb::class_<Measurement>(module, "Measurement")
      .def_ro("of_limit", &Measurement::ofLimit)
      .def_ro("resolution", &Measurement::resolution)
      .def_ro("unbounded", &Measurement::unbounded)
      .def_prop_ro("sees", sees)
      .def_ro("fault", &Measurement::fault);
  nb::class_<GivenCase>(module, "GivenCase")
      .def("ranges", rangesOf)
      .def(
          "measure",
          [](const GivenCase& given, Outputs outputs) {
            return given.measure(afterCall(given, outputs));
          },
          Numeric())
      .def("save", saveAsReplay)
      .def("wrong_elements", wrongElementsOf)
      .def("allowed", [](const GivenCase& given,
                         std::size_t output) { return answersOf(given.expectation().at(output)); })
      .def(
          "judge",
          [](const GivenCase& given, Outputs outputs) {
            return given.judge(afterCall(given, outputs));
          },
          Numeric())
      .def(
          "rounds_once",
          [](const GivenCase& given, Outputs outputs) {
            return roundsOnce(given.testCase(), afterCall(given, outputs), given.profile());
          },
          Numeric())
      .def(
          "cause_of",
          [](const GivenCase& given, const Fault& fault, Outputs outputs) {
            return given.causeOf(fault, afterCall(given, outputs));
          },
          Numeric());
  module.def("given_case", givenCase, Numeric(), nb::keep_alive<0, 5>());
}

}  // namespace ulpine::python
