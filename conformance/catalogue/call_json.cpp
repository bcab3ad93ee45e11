#include "conformance/catalogue/call_json.h"

#include "conformance/errors.h"
#include "conformance/files/names.h"

namespace ulpine {
namespace {

using nlohmann::json;

const std::vector<std::string> inputsNames{"any", "independent", "special"};

std::vector<Key> keysOf(const auto& items, Key::Kind kind) {
  std::vector<Key> keys;
  keys.reserve(items.size());
  for (const auto& item : items) keys.push_back({item.name, kind});
  return keys;
}

}  // namespace

json toJson(const Call& call, const std::string& family, Inputs inputs) {
  const Op& op = opNamed(call.op);
  json sizes = json::object(), scalars = json::object();
  for (std::size_t i = 0; i < op.sizes.size(); ++i) sizes[op.sizes[i].name] = call.sizes[i];
  for (std::size_t i = 0; i < op.scalars.size(); ++i) scalars[op.scalars[i].name] = call.scalars[i];
  return {{"op", call.op},    {"type", nameOf(call.type)},
          {"sizes", sizes},   {"scalars", scalars},
          {"family", family}, {"inputs", inputsNames[std::size_t(inputs)]}};
}

Call callFrom(const json& stored, std::vector<Key> others) {
  using enum Key::Kind;
  others.insert(others.end(), {{"op", text},
                               {"type", text},
                               {"sizes", object},
                               {"scalars", object},
                               {"family", text},
                               {"inputs", text}});
  requireKeys(stored, others);
  const Op& op = opNamed(stored["op"].get<std::string>());
  requireKeys(stored["sizes"], keysOf(op.sizes, whole));
  requireKeys(stored["scalars"], keysOf(op.scalars, number));
  Call call{op.name, storageTypeNamed(stored["type"].get<std::string>())};
  for (const Size& size : op.sizes) {
    call.sizes.push_back(stored["sizes"][size.name]);
    if (call.sizes.back() > 1 << 30) throw InputError(size.name + " is past the limit of 2^30");
  }
  for (const Scalar& scalar : op.scalars) {
    const double value = formatOf(Type::f32).round(stored["scalars"][scalar.name]);
    if (std::isinf(value)) throw InputError(scalar.name + " does not fit an f32");
    call.scalars.push_back(float(value));
  }
  return call;
}

Inputs inputsFrom(const json& stored) {
  return Inputs(indexOfName("kind of inputs", stored.at("inputs"), inputsNames));
}

Case caseFrom(const Call& call, const Safetensors& file, const std::string& prefix) {
  const Op& op = opNamed(call.op);
  std::vector<Tensor> operands(op.operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!op.operands[i].isRead()) continue;
    const std::string name = prefix + op.operands[i].name;
    if (!file.tensors.contains(name)) throw InputError("it has no tensor '" + name + "'");
    operands[i] = file.tensors.at(name);
  }
  return {call, std::move(operands)};
}

}  // namespace ulpine
