#include "conformance/model/generate.h"

#include <fmt/core.h>

#include "conformance/errors.h"
#include "conformance/worker/worker.h"
#include "reference/threads/threads.h"
#include "tools/cli/command.h"

namespace ulpine::cli {
namespace {

struct Arguments {
  std::string model, prompt, backend = "cpu", logitsFile;
  GenerateOptions options;
  WorkerOptions worker;
};

ExitCode run(Arguments& arguments) {
  // CLI::Range lets NaN through.
  if (std::isnan(arguments.options.sampling.temperature)) throw InputError("--temperature is NaN");
  const reference::ThreadLimit limit(arguments.worker.threads);
  std::unique_ptr<Device> device;
  if (arguments.backend != "reference") {
    device = openInWorker(Target::parse(arguments.backend), arguments.worker);
  }
  const Checkpoint checkpoint = loadCheckpoint(arguments.model, arguments.prompt);
  arguments.options.logitsFile = arguments.logitsFile;
  const Ending ending = generate(checkpoint, device.get(), arguments.options,
                                 [](const std::string& text) { std::cout << text << std::flush; });
  std::cout << '\n' << std::flush;
  if (ending == Ending::contextFull) {
    fmt::print(stderr, "Stopped early: the model's context of {} tokens is full.\n",
               checkpoint.model.sizes.context);
  }
  return ExitCode::pass;
}

Action declare(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  GenerateOptions& options = arguments->options;
  app.option_defaults()->always_capture_default();
  app.add_option("--model", arguments->model, "A folder, or a Hugging Face name")->required();
  app.add_option("--prompt", arguments->prompt, "The text to continue")->required();
  app.add_option("--backend", arguments->backend, "A target, or 'reference' for the oracle");
  app.add_option("--tokens", options.tokens, "The most tokens to draw")
      ->check(CLI::Range(0, 1 << 24));
  app.add_option("--top-k", options.sampling.topK, "Draw among the K likeliest; 1 is greedy")
      ->check(CLI::Range(1, 1 << 24));
  app.add_option("--temperature", options.sampling.temperature, "Divides the logits")
      ->check(CLI::Range(0.05, 10.0));
  app.add_option("--seed", options.seed, "The sampler's first state");
  app.add_option("--logits", arguments->logitsFile,
                 "Write the prompt's tokens and their logits to this safetensors file");
  app.add_option("--threads", arguments->worker.threads, "The most threads to use; 0 for all");
  app.add_option("--timeout", arguments->worker.timeout, "Seconds that a backend may stay silent")
      ->check(CLI::PositiveNumber);
  return [=] { return run(*arguments); };
}

const Command command("generate", "Continue a prompt with GPT-2, on a backend or the reference",
                      declare);

}  // namespace
}  // namespace ulpine::cli
