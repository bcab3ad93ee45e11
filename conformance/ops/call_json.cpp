#include "conformance/ops/call_json.h"

#include <nlohmann/json.hpp>

#include "conformance/data/errors.h"
#include "conformance/ops/catalogue.h"

namespace ulpine {
namespace {

using nlohmann::json;

const std::vector<std::string> inputsNames{"any", "independent", "special", "searched"};

std::vector<std::string> namesOf(const auto& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return names;
}

}  // namespace

json toJson(const Op& op, const Call& call, const std::string& family, Inputs inputs) {
  json sizes = json::object(), scalars = json::object();
  for (std::size_t i = 0; i < op.sizes.size(); ++i) sizes[op.sizes[i].name] = call.sizes[i];
  for (std::size_t i = 0; i < op.scalars.size(); ++i) scalars[op.scalars[i].name] = call.scalars[i];
  json stored{{"op", call.op},    {"type", nameOf(call.type)},
              {"sizes", sizes},   {"scalars", scalars},
              {"family", family}, {"inputs", inputsNames[std::size_t(inputs)]}};
  if (!op.identity.isPlain()) stored["definition"] = toJson(op.identity);
  return stored;
}

const Op& opFrom(const Field& stored) {
  return opDefinedBy(definitionFrom(stored["op"].text(), stored));
}

Call callFrom(const Op& op, const Field& stored, std::vector<std::string> others) {
  others.insert(others.end(), {"op", "definition", "type", "sizes", "scalars", "family", "inputs"});
  stored.allowOnly(others);
  stored["sizes"].allowOnly(namesOf(op.sizes));
  stored["scalars"].allowOnly(namesOf(op.scalars));
  Call call{op.name, storageTypeNamed(stored["type"].text())};
  for (const Size& size : op.sizes) {
    const Field given = stored["sizes"][size.name];
    if (given.whole() > 1 << 30) given.refuse("within the limit of 2^30");
    call.sizes.push_back(given.whole());
  }
  for (const Scalar& scalar : op.scalars) {
    const Field given = stored["scalars"][scalar.name];
    const double value = formatOf(Type::f32).round(given.number());
    if (std::isinf(value)) given.refuse("within the range of f32");
    call.scalars.push_back(float(value));
  }
  return call;
}

Inputs inputsFrom(const Field& stored) { return Inputs(stored["inputs"].oneOf(inputsNames)); }

Case caseFrom(const Op& op, const Call& call, const Safetensors& file, const std::string& prefix) {
  std::vector<Tensor> operands(op.operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!op.operands[i].isRead()) continue;
    const std::string name = prefix + op.operands[i].name;
    if (!file.tensors.contains(name)) throw InputError("it has no tensor '" + name + "'");
    operands[i] = file.tensors.at(name);
  }
  return {op, call, std::move(operands)};
}

}  // namespace ulpine
