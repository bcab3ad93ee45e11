#include <random>

#include "conformance/errors.h"
#include "conformance/files/text.h"
#include "tools/cli/judging.h"

namespace ulpine::cli {

void CaseFlags::declareKernels(CLI::App& app) {
  app.add_option("--op", ops, "Only this op; may be repeated")
      ->allow_extra_args(false)
      ->delimiter(',');
  app.add_option("--type", types, "f32, f16 or bf16; may be repeated")
      ->allow_extra_args(false)
      ->delimiter(',');
}

void CaseFlags::declare(CLI::App& app) {
  declareKernels(app);
  app.add_option("--seed", seed, "A number, or 'fresh'")->capture_default_str();
  CLI::Option* fewer = app.add_flag("--quick", quick, "Fewer and smaller cases");
  app.add_flag("--thorough", thorough, "More and larger cases")->excludes(fewer);
}

void CaseFlags::declareShard(CLI::App& app) {
  app.add_option_function<std::string>(
      "--shard", [this](const std::string& text) { shard = text; },
      "I/N: do only part I of N, for `merge` to put together");
}

void CaseFlags::declareModel(CLI::App& app) {
  CLI::Option* named = app.add_option_function<std::string>(
      "--model", [this](const std::string& name) { model = name; },
      "Take the cases from this GPT-2's activations: a folder, or a Hugging Face name");
  app.add_option("--prompt", prompt, "The model's text")->needs(named)->capture_default_str();
}

Selection CaseFlags::selection() const {
  Selection chosen;
  for (const std::string& op : ops) chosen.ops.push_back(&opNamed(op));
  for (const std::string& type : types) chosen.types.push_back(storageTypeNamed(type));
  if (shard) chosen.shard = Shard::parse(*shard);
  return chosen;
}

std::uint64_t CaseFlags::seedValue() const {
  if (seed == "fresh") return std::random_device()();
  if (const auto value = parseWhole(seed)) return *value;
  throw InputError("--seed takes a whole number below 2^64, or 'fresh', not '" + seed + "'");
}

}  // namespace ulpine::cli
