#include <charconv>
#include <random>

#include "conformance/check/selection.h"
#include "conformance/check/targets.h"
#include "conformance/errors.h"
#include "conformance/model/check.h"
#include "conformance/model/checkpoint/checkpoint.h"
#include "reference/threads/threads.h"
#include "tools/cli/judging.h"

namespace ulpine::cli {
namespace {

struct Arguments {
  std::vector<std::string> targets, ops, types;
  std::string seed = std::to_string(defaultSeed), failures = "ulpine-failures";
  std::optional<std::string> model;
  std::string prompt = "The capital of France is";
  bool quick = false, thorough = false, strict = false, failFast = false;
  JudgingFlags judging;
};

std::uint64_t seedFrom(const std::string& text) {
  if (text == "fresh") return std::random_device()();
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
  if (error != std::errc() || *end != '\0') {
    throw InputError("--seed takes a whole number below 2^64, or 'fresh', not '" + text + "'");
  }
  return seed;
}

Report check(const Arguments& arguments) {
  Selection selection;
  for (const std::string& op : arguments.ops) selection.ops.push_back(&opNamed(op));
  for (const std::string& type : arguments.types) selection.types.push_back(storageTypeNamed(type));
  Progress progress;
  const CheckOptions options{
      seedFrom(arguments.seed),
      arguments.quick      ? Effort::quick
      : arguments.thorough ? Effort::thorough
                           : Effort::normal,
      arguments.strict, arguments.failFast,
      arguments.judging.profile,
      arguments.failures,
      [&](const std::string& what, double done) { progress.show(what, done); }};
  Report report{options.seed, arguments.quick      ? "quick"
                              : arguments.thorough ? "thorough"
                                                   : "normal"};
  const auto subjects = openSubjects(arguments.targets, arguments.judging.worker, report.omissions);
  if (arguments.model) {
    const Checkpoint checkpoint = loadCheckpoint(*arguments.model, arguments.prompt);
    checkModel(subjects, *arguments.model, checkpoint.model, checkpoint.prompt, selection, options,
               report);
  } else {
    checkGenerated(subjects, selection, options, report);
    checkSeededModel(subjects, selection, options, report);
  }
  return report;
}

Action declare(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("targets", arguments->targets,
                 "cpu, cpu:avx2, vulkan, vulkan:N, a manifest (.toml) or a file (.c, .cpp, .so); by default, every built-in backend");
  app.add_option("--op", arguments->ops, "Only this op; may be repeated")
      ->allow_extra_args(false)
      ->delimiter(',');
  app.add_option("--type", arguments->types, "f32, f16 or bf16; may be repeated")
      ->allow_extra_args(false)
      ->delimiter(',');
  CLI::Option* model = app.add_option_function<std::string>(
      "--model", [=](const std::string& name) { arguments->model = name; },
      "Judge on this GPT-2's activations: a folder, or a Hugging Face name");
  app.add_option("--prompt", arguments->prompt, "The model's text")
      ->needs(model)
      ->capture_default_str();
  app.add_option("--seed", arguments->seed, "A number, or 'fresh'")->capture_default_str();
  CLI::Option* quick = app.add_flag("--quick", arguments->quick, "Fewer and smaller cases");
  app.add_flag("--thorough", arguments->thorough, "More and larger cases")->excludes(quick);
  app.add_flag("--strict", arguments->strict,
               "Fail on NaN, infinities, subnormals and signed zeros too");
  app.add_flag("--fail-fast", arguments->failFast, "Leave an op at its first failure; the cause is less sure");
  app.add_option("--failures", arguments->failures, "The folder for replay files")
      ->capture_default_str();
  arguments->judging.declare(app);
  return [=] {
    arguments->judging.validate();
    const reference::ThreadLimit limit(arguments->judging.worker.threads);
    return arguments->judging.deliver(check(*arguments));
  };
}

const Command command("check", "Judge kernels", declare);

}  // namespace
}  // namespace ulpine::cli
