#include "tools/cli/judging.h"

namespace ulpine::cli {

void CaseFlags::declareKernels(CLI::App& app) {
  app.add_option("--op", ops, "Only this op; may be repeated")
      ->type_name("OP")
      ->allow_extra_args(false)
      ->delimiter(',');
  app.add_option("--type", types, "f32, f16 or bf16; may be repeated")
      ->type_name("TYPE")
      ->allow_extra_args(false)
      ->delimiter(',');
}

void CaseFlags::declare(CLI::App& app) {
  declareKernels(app);
  app.add_option("--seed", seed, "A number, or 'fresh'")->type_name("N")->capture_default_str();
  CLI::Option* fewer = app.add_flag("--quick", quick, "Fewer and smaller cases");
  app.add_flag("--thorough", thorough, "More and larger cases")->excludes(fewer);
}

void CaseFlags::declareShard(CLI::App& app) {
  app.add_option_function<std::string>(
         "--shard", [this](const std::string& text) { shard = text; },
         "Do only part I of N, for `merge` to put together")
      ->type_name("I/N");
}

void CaseFlags::declareModel(CLI::App& app) {
  CLI::Option* named =
      app.add_option_function<std::string>(
             "--model", [this](const std::string& name) { model = name; },
             "Take the cases from this GPT-2's activations: a folder, or a Hugging Face name")
          ->type_name("MODEL");
  declareRevision(app, revision)->needs(named);
  app.add_option("--prompt", prompt, "The model's text")->needs(named)->capture_default_str();
}

Selection CaseFlags::selection() const {
  Selection chosen;
  for (const std::string& op : ops) chosen.ops.push_back(&opNamed(op));
  for (const std::string& type : types) chosen.types.push_back(storageTypeNamed(type));
  if (shard) chosen.shard = Shard::parse(*shard);
  return chosen;
}

}  // namespace ulpine::cli
