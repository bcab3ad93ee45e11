#include "conformance/model/generate.h"

#include <fmt/core.h>

#include "conformance/data/files/text.h"
#include "conformance/judge/check/targets.h"
#include "reference/threads/threads.h"
#include "tools/cli/command.h"
#include "tools/cli/outputs.h"
#include "tools/cli/streams.h"
#include "tools/cli/values.h"

namespace ulpine::cli::generate_command {
namespace {

struct Arguments {
  std::string model, revision, prompt, backend = "cpu", logitsFile, seed = "0";
  GenerateOptions options;
  WorkerOptions worker;
};

ExitCode run(Arguments& arguments) {
  arguments.options.seed = seedNamed(arguments.seed);
  if (arguments.seed == "fresh") say(fmt::format("The seed is {}.\n", arguments.options.seed));
  const reference::ThreadLimit limit(arguments.worker.threads);
  std::unique_ptr<DeviceUnderTest> dut;
  if (arguments.backend != "reference")
    dut = openTarget(Target::parse(arguments.backend), arguments.worker);
  Device* const device = dut ? &dut->harness.device() : nullptr;
  const Checkpoint checkpoint =
      loadCheckpoint(arguments.model, arguments.prompt, arguments.revision);
  arguments.options.logitsFile = arguments.logitsFile;
  const Ending ending =
      generate(checkpoint, device, arguments.options, [](const std::string& text) {
        std::cout << text;
        requirePrinted();
      });
  std::cout << '\n' << std::flush;
  if (ending == Ending::contextFull) {
    say(fmt::format("Stopped early: the model's context of {} tokens is full.\n",
                    checkpoint.model.sizes.context));
  }
  return ExitCode::pass;
}

Action declare(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  GenerateOptions& options = arguments->options;
  app.option_defaults()->always_capture_default();
  app.add_option("--model", arguments->model, "A folder, or a Hugging Face name")
      ->type_name("MODEL")
      ->required();
  declareRevision(app, arguments->revision);
  app.add_option("--prompt", arguments->prompt, "The text to continue")->required();
  app.add_option("--backend", arguments->backend, "A target, or 'reference' for the oracle")
      ->type_name("TARGET");
  app.add_option("--tokens", options.tokens, "The most tokens to draw")
      ->transform(wholeNumber(0, 1 << 24));
  app.add_option("--top-k", options.sampling.topK, "Draw among the N likeliest; 1 is greedy")
      ->transform(wholeNumber(1, 1 << 24));
  app.add_option("--temperature", options.sampling.temperature, "Divides the logits")
      ->check(realNumber(0.05, 10, "T"));
  app.add_option("--seed", arguments->seed, "The sampler's first state, or 'fresh'")
      ->type_name("N");
  declareOutput(app, "--logits", Output::Kind::logits, arguments->logitsFile,
                "Write the prompt's tokens and their logits to this safetensors file");
  app.option_defaults()->always_capture_default(false);
  declareThreads(app, arguments->worker.threads);
  declareTimeout(app, arguments->worker.timeout);
  return [=] { return run(*arguments); };
}

const Command command("generate", "Continue a prompt with GPT-2, on a backend or the reference",
                      declare);

}  // namespace
}  // namespace ulpine::cli::generate_command
