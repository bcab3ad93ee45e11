#include "conformance/catalogue/call_json.h"

#include "conformance/errors.h"
#include "conformance/files/names.h"

namespace ulpine {
namespace {

using nlohmann::json;

const std::vector<std::string> inputsNames{"any", "independent", "special"};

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

Call callFrom(const json& stored) {
  const Op& op = opNamed(stored.at("op").get<std::string>());
  Call call{op.name, storageTypeNamed(stored.at("type").get<std::string>())};
  for (const Size& size : op.sizes) {
    const json& value = stored.at("sizes").at(size.name);
    if (!value.is_number_unsigned() || value > 1 << 30)
      throw InputError(size.name + " is not a whole number up to 2^30");
    call.sizes.push_back(value);
  }
  for (const Scalar& scalar : op.scalars)
    call.scalars.push_back(stored.at("scalars").at(scalar.name));
  return call;
}

Inputs inputsFrom(const json& stored) {
  return Inputs(indexOfName("kind of inputs", stored.at("inputs"), inputsNames));
}

Case caseFrom(const Call& call, const Safetensors& file, const std::string& prefix) {
  std::vector<Tensor> operands = Case(call).operands;
  const Op& op = opNamed(call.op);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!op.operands[i].isRead()) continue;
    const std::string name = prefix + op.operands[i].name;
    if (!file.tensors.contains(name)) throw InputError("it has no tensor '" + name + "'");
    operands[i] = file.tensors.at(name);
  }
  return {call, std::move(operands)};
}

}  // namespace ulpine
