// ulpine._native: the catalogue, the oracle and the judge. ulpine/_native.pyi has its types.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <algorithm>

#include "conformance/cases/rows.h"
#include "conformance/cases/shown_sizes.h"
#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"
#include "conformance/data/files/names.h"
#include "conformance/judge/check/given.h"
#include "conformance/judge/check/selection.h"
#include "conformance/ops/catalogue.h"
#include "conformance/report/json.h"
#include "conformance/report/terminal.h"
#include "conformance/targets/adapters/manifest/expression.h"
#include "conformance/targets/adapters/manifest/strays.h"
#include "conformance/targets/devices/fenced_memory.h"
#include "conformance/targets/worker/serve.h"
#include "tools/python/native/floating_point_scope.h"
#include "tools/python/native/python_device.h"

namespace ulpine::python {
namespace {

namespace nb = nanobind;
using Names = std::vector<std::string>;
using Bytes = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;
using Numeric = nb::call_guard<nb::gil_scoped_release, FloatingPointScope>;

/// A NumPy array of the `count` elements at `data`, which live as long as `owner`.
template <class T, class Owner>
nb::ndarray<nb::numpy, T> arrayOf(T* data, std::size_t count, std::unique_ptr<Owner> owner) {
  const nb::capsule keeper(owner.release(),
                           [](void* p) noexcept { delete static_cast<Owner*>(p); });
  return {data, {count}, keeper};
}

nb::ndarray<nb::numpy, std::uint8_t> fencedMemory(std::size_t bytes, bool fenceAfter) {
  auto memory = std::make_unique<FencedMemory>(bytes, fenceAfter ? Fence::after : Fence::before);
  auto* data = reinterpret_cast<std::uint8_t*>(memory->data());
  return arrayOf(data, bytes, std::move(memory));
}

Names namesOf(const auto& items) {
  Names names(items.size());
  std::ranges::transform(items, names.begin(), [](const auto& item) { return item.name; });
  return names;
}

void bindCatalogue(nb::module_& module) {
  nb::class_<Operand>(module, "Operand")
      .def_ro("name", &Operand::name)
      .def_prop_ro("extents", &Operand::extentTexts)
      .def_prop_ro("is_read", &Operand::isRead)
      .def_prop_ro("is_written", &Operand::isWritten)
      .def_prop_ro("fixed_type", [](const Operand& operand) {
        return operand.fixedType ? nameOf(*operand.fixedType) : "";
      });
  nb::class_<Op>(module, "Op")
      .def_ro("name", &Op::name)
      .def_ro("operands", &Op::operands)
      .def_prop_ro("sizes", [](const Op& op) { return namesOf(op.sizes); })
      .def_prop_ro("scalars", [](const Op& op) { return namesOf(op.scalars); })
      .def_prop_ro("signature", &Op::signature)
      .def_prop_ro("hidden_sizes", hiddenSizesOf)
      .def_prop_ro(
          "row_size",
          [](const Op& op) { return hasIndependentRows(op) ? op.sizes[op.rows()->size].name : ""; })
      .def("sizes_shown_by", sizesShownBy)
      .def("admits", &Op::admits)
      .def("shape_of", [](const Op&, const Operand& operand, const Sizes& sizes) {
        return operand.shapeAt(sizes);
      });
  nb::class_<Expression>(module, "Expression")
      .def(nb::init<std::string, std::string, const Names&>())
      .def_prop_ro("text", &Expression::text)
      .def("evaluate", &Expression::evaluate);
  module.def("op_named", opNamed, nb::rv_policy::reference);
  module.def("op_names", opNames);
  module.def("type_named", [](std::string_view name) { return nameOf(storageTypeNamed(name)); });
  module.def("unknown_name", unknownName);
}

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
      .def_ro("fault", &Measurement::fault);
  nb::class_<GivenCase>(module, "GivenCase")
      .def("ranges", rangesOf)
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

/// The report, as JSON and as text.
std::pair<std::string, std::string> check(nb::handle open, const std::string& label, const Op& op,
                                          const Names& types, std::uint64_t seed,
                                          const std::string& effort, bool strict, bool failFast,
                                          const std::string& profile, const std::string& failures) {
  const FloatingPointScope defaults;
  Profile().with(profile);
  const CheckOptions options{
      .seed = seed,
      .effort = Effort(indexOfName("effort", effort, {"quick", "normal", "thorough"})),
      .strict = strict,
      .failFast = failFast,
      .recordCases = true,
      .profile = profile,
      .failures = failures};
  Selection selection{.ops = {&op}};
  for (const std::string& type : types) selection.types.push_back(storageTypeNamed(type));
  const auto openAsCaller = [&] {
    const FloatingPointScope callers(defaults.outside());
    return openDevice(open, "", 0);
  };
  const auto dut = std::make_unique<DeviceUnderTest>(DeviceUnderTest{label, Harness(openAsCaller)});
  Report report{.seed = seed, .effort = effort};
  report.suite =
      "generated-" + std::to_string(generatorsVersion) + ' ' + effort + (strict ? " strict" : "");
  checkGenerated({&dut, 1}, selection, options, report);
  return {toJson(report), toText(report)};
}

void serveDevice(nb::handle open, nb::handle files) {
  serve([=] {
    return DeviceSource{[] { return std::vector<DeviceEntry>(1); },
                        [=](const std::string& selector, unsigned threads) {
                          return openDevice(open, selector, threads);
                        },
                        [=] { return ingredientsFrom(files); }};
  });
}

}  // namespace

NB_MODULE(_native, module) {
  module.attr("version") = ULPINE_VERSION;
  module.attr("default_seed") = defaultSeed;
  bindErrors(module);
  bindCatalogue(module);
  bindOracle(module);
  module.def("fenced_memory", fencedMemory);
  module.def("check", check, Unlocked());
  module.def("warn_of_strays",
             [](const nb::bytes& file, const Names& unjudged, const Names& judgedOps) {
               warnOfStrays(file.c_str(), unjudged, {judgedOps.begin(), judgedOps.end()});
             });
  module.def("write_file", [](const nb::bytes& path, const nb::bytes& contents) {
    writeFile(path.c_str(), {contents.c_str(), contents.size()});
  });
  module.def("serve", serveDevice, Unlocked());
}

}  // namespace ulpine::python
