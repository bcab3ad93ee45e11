#include "conformance/check/replay.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "conformance/errors.h"
#include "conformance/files/json.h"
#include "conformance/files/safetensors.h"

namespace ulpine {
namespace {

using nlohmann::json;

constexpr const char* metadataKey = "ulpine.replay";
constexpr std::size_t mostRounds = 10000;
const std::vector<std::string> fenceNames{"none", "before", "after"};
const std::vector<std::string> inputsNames{"any", "independent", "special"};

template <class Enum>
Enum named(const std::vector<std::string>& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw InputError(fmt::format("unexpected value '{}'", name));
  return Enum(found - names.begin());
}

/// The failing call's tensors keep their operands' plain names.
std::string tensorName(const Operand& operand, std::size_t step, std::size_t steps) {
  return step + 1 == steps ? operand.name : fmt::format("earlier.{}.{}", step, operand.name);
}

json describe(const Step& step) {
  const auto& [subject, layout] = step;
  json sizes = json::object(), scalars = json::object();
  for (const Size& size : subject.op->sizes) sizes[size.name] = subject.size(size.name);
  for (const Scalar& scalar : subject.op->scalars)
    scalars[scalar.name] = subject.scalar(scalar.name);
  return {{"op", subject.call.op},
          {"type", nameOf(subject.call.type)},
          {"sizes", sizes},
          {"scalars", scalars},
          {"family", subject.family},
          {"inputs", inputsNames[std::size_t(subject.inputs)]},
          {"fence", fenceNames[std::size_t(layout.fence)]},
          {"shift", layout.shift},
          {"poison", layout.poison},
          {"constant", layout.constant}};
}

Step readStep(const json& steps, std::size_t index, const Safetensors& file) {
  const json& step = steps.at(index);
  const Op& op = opNamed(step.at("op").get<std::string>());
  Call call{op.name, storageTypeNamed(step.at("type").get<std::string>())};
  for (const Size& size : op.sizes) call.sizes.push_back(step.at("sizes").at(size.name));
  for (const Scalar& scalar : op.scalars)
    call.scalars.push_back(step.at("scalars").at(scalar.name));
  std::vector<Tensor> operands = Case(call).operands;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!op.operands[i].isRead()) continue;
    const std::string name = tensorName(op.operands[i], index, steps.size());
    if (!file.tensors.contains(name)) throw InputError(fmt::format("it has no tensor '{}'", name));
    operands[i] = file.tensors.at(name);
  }
  Case subject(call, std::move(operands));
  subject.family = step.at("family");
  subject.inputs = named<Inputs>(inputsNames, step.at("inputs"));
  return {std::move(subject),
          {named<Fence>(fenceNames, step.at("fence")), step.at("shift"), step.at("poison"),
           step.at("constant")}};
}

Replay readReplay(const Safetensors& file) {
  if (!file.metadata.contains(metadataKey)) throw InputError("it is not a replay file");
  const json header = parseJson(file.metadata.at(metadataKey), metadataKey);
  if (header.at("format") != replayFormat) {
    throw InputError(fmt::format("it is of format {}, and this ulpine reads format {}",
                                 header.at("format").dump(), replayFormat));
  }
  Replay replay{{}, header.at("rounds"), header.at("target"), header.at("profile")};
  const json& steps = header.at("steps");
  for (std::size_t i = 0; i < steps.size(); ++i) replay.steps.push_back(readStep(steps, i, file));
  if (replay.steps.empty() || replay.rounds < 1 || replay.rounds > mostRounds) {
    throw InputError(fmt::format("it needs at least one step, and 1 to {} rounds", mostRounds));
  }
  return replay;
}

}  // namespace

std::filesystem::path saveReplay(const std::filesystem::path& folder, const Replay& replay) {
  Safetensors file;
  json steps = json::array();
  for (const Step& step : replay.steps) {
    const auto& operands = step.subject.op->operands;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!operands[i].isRead()) continue;
      file.tensors[tensorName(operands[i], steps.size(), replay.steps.size())] =
          step.subject.operands[i];
    }
    steps.push_back(describe(step));
  }
  const json header{{"format", replayFormat},
                    {"target", replay.target},
                    {"profile", replay.profile},
                    {"rounds", replay.rounds},
                    {"steps", steps}};
  file.metadata[metadataKey] = header.dump(-1, ' ', false, json::error_handler_t::replace);
  for (int number = 1;; ++number) {
    auto path =
        folder / fmt::format("{}-{}.safetensors", replay.steps.back().subject.call.op, number);
    if (std::error_code ignored; std::filesystem::exists(path, ignored)) continue;
    writeSafetensors(path, file);
    return path;
  }
}

Replay loadReplay(const std::filesystem::path& path) {
  const Safetensors file = readSafetensors(path);
  try {
    return readReplay(file);
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot replay {}: {}", path.string(), error.what()));
  }
}

}  // namespace ulpine
