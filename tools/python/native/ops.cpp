// The catalogue, and ops that Python defines.
#include <algorithm>
#include <cstring>

#include "conformance/cases/plan.h"
#include "conformance/cases/rows.h"
#include "conformance/cases/shown_sizes.h"
#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"
#include "conformance/ops/catalogue.h"
#include "conformance/targets/adapters/manifest/expression.h"
#include "conformance/targets/definitions/op_files.h"
#include "tools/python/native/bindings.h"

namespace ulpine::python {
namespace {

Names namesOf(const auto& items) {
  Names names(items.size());
  std::ranges::transform(items, names.begin(), [](const auto& item) { return item.name; });
  return names;
}

/// The ends of each, and its usual value.
std::vector<std::tuple<double, double, double>> scalarRangesOf(const Op& op) {
  std::vector<std::tuple<double, double, double>> ranges;
  ranges.reserve(op.scalars.size());
  for (const Scalar& scalar : op.scalars)
    ranges.emplace_back(scalar.low, scalar.high, scalar.usual);
  return ranges;
}

std::vector<std::pair<double, double>> valuesAt(const Op& op, const Sizes& sizes) {
  std::vector<std::pair<double, double>> ranges;
  for (const auto [low, high] : op.valuesAt(sizes, op.usualScalars()))
    ranges.emplace_back(low, high);
  return ranges;
}

ShapeSpace shapesMeeting(const Op& op, const Names& conditions) {
  const Alternatives alternatives = alternativesOf(op, conditions);
  const auto meets = [worded = ShapeSpace(op, {}, alternatives)](const Sizes& sizes) {
    return worded.alternativeAt(sizes) != nullptr;
  };
  return {op, meets, alternatives};
}

std::vector<Sizes> plannedShapesOf(const Op& op, const Names& conditions) {
  std::set<Sizes> shapes;
  for (const PlannedCase& planned :
       planCases(op, shapesMeeting(op, conditions), 1, Effort::normal).cases)
    shapes.insert(planned.recipe.sizes);
  return {shapes.begin(), shapes.end()};
}

/// An empty `ties` leaves the definition's own.
Definition withTerms(Definition definition, const std::map<std::string, std::string>& types,
                     const std::string& ties) {
  for (const auto& [operand, type] : types)
    definition.types[operand] = {std::string(nameOf(typeNamed(type))), "types"};
  if (!ties.empty()) definition.ties = tiesNamed(ties);
  return definition;
}

/// `examples` are in the type under test, `type`, or in their own, and have extents that are
/// numbers.
std::shared_ptr<Op> defineOp(const std::string& name, const std::string& signature,
                             const std::string& formula,
                             const std::map<std::string, std::string>& ranges, const Names& assumes,
                             std::string_view type, const std::map<std::string, Bytes>& examples,
                             std::set<std::string> held, Names gradients,
                             const std::map<std::string, std::string>& types,
                             const std::string& ties) {
  Definition definition =
      withTerms({name, {signature, "inputs"}, {formula, "the traced formula"}}, types, ties);
  for (const auto& [key, range] : ranges) definition.ranges[key] = {range, "ranges"};
  for (const std::string& condition : assumes) definition.assumes.push_back({condition, "assumes"});
  Particulars particulars{.held = std::move(held), .gradients = std::move(gradients)};
  const Signature parsed(definition.signature);
  for (const auto& [key, bytes] : examples) {
    const Operand& operand = parsed.operands[parsed.operandIndex(key)];
    Tensor tensor(operand.typeUnder(storageTypeNamed(type)), operand.shapeAt(Sizes(maxSizes, 1)));
    if (tensor.bytes().size() != bytes.size()) throw InputError(key + " has the wrong length");
    std::memcpy(tensor.editBytes().data(), bytes.data(), bytes.size());
    particulars.examples[key] = tensor;
  }
  return std::make_shared<Op>(definition, definition, std::move(particulars));
}

}  // namespace

void bindOps(nb::module_& module) {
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
      .def_prop_ro("scalar_ranges", scalarRangesOf)
      .def_prop_ro("packed",
                   [](const Op& op) { return op.identity.isPlain() ? "" : packed(op.identity); })
      .def_prop_ro("signature", &Op::signature)
      .def_prop_ro("hidden_sizes", hiddenSizesOf)
      .def_prop_ro(
          "row_size",
          [](const Op& op) { return hasIndependentRows(op) ? op.sizes[op.rows()->size].name : ""; })
      .def_prop_ro("retyped",
                   [](const Op& op) {
                     Names names;
                     for (const auto& [name, type] : op.definition.types) names.push_back(name);
                     return names;
                   })
      .def(
          "with_terms",
          [](const Op& op, const std::map<std::string, std::string>& types,
             const std::string& ties) { return &opDefinedBy(withTerms(op.identity, types, ties)); },
          nb::rv_policy::reference)
      .def("sizes_shown_by", sizesShownBy)
      .def("planned_shapes", plannedShapesOf)
      .def("nearest_shape",
           [](const Op& op, const Names& conditions, Sizes sizes) {
             op.reconcile(sizes);
             return shapesMeeting(op, conditions).nearest(sizes);
           })
      .def("values_at", valuesAt)
      .def("admits", &Op::admits)
      .def("shape_of", [](const Op&, const Operand& operand, const Sizes& sizes) {
        return operand.shapeAt(sizes);
      });
  nb::class_<Expression>(module, "Expression")
      .def(nb::init<std::string, std::string, const Names&>())
      .def_prop_ro("text", &Expression::text)
      .def("evaluate", &Expression::evaluate);
  module.def("op_named", opNamed, nb::rv_policy::reference);
  module.def(
      "op_unpacked", [](const std::string& text) { return &opDefinedBy(unpackedDefinition(text)); },
      nb::rv_policy::reference);
  module.def("ops_called", opsCalled, nb::rv_policy::reference);
  module.def("define_op", defineOp, nb::call_guard<FloatingPointScope>());
  module.def("read_signature", [](const std::string& text) {
    const Signature signature(Text{text, "inputs"});
    return std::tuple(signature.operands, signature.sizeNames, signature.scalarNames);
  });
  module.def("op_names", opNames);
  module.def("type_named", [](std::string_view name) { return nameOf(storageTypeNamed(name)); });
  module.def("operand_type_named", [](std::string_view name) { return nameOf(typeNamed(name)); });
  module.def("block_of", [](std::string_view name) {
    return std::pair(blockLength(typeNamed(name)), bytesOf(typeNamed(name)));
  });
  module.def("unknown_name", [](std::string_view kind, nb::handle given, const Names& known) {
    return unknownName(kind, nb::cast<std::string>(nb::str(given)), known);
  });
}

}  // namespace ulpine::python
