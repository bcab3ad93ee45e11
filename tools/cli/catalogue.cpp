// `list` and `explain`.
#include <fmt/format.h>

#include "conformance/data/errors.h"
#include "conformance/judge/check/targets.h"
#include "tools/cli/command.h"

namespace ulpine::cli {
namespace {

ExitCode list() {
  fmt::print("Backends\n");
  std::vector<std::string> backends = builtInBackends;
  backends.emplace_back("opencl");
  for (const std::string& backend : backends) {
    try {
      for (const DeviceEntry& entry : listInWorker(backend, {})) {
        fmt::print("  {:<18} {}\n", Target{backend, entry.selector}.label(), entry.name);
      }
    } catch (const Unavailable& reason) {
      fmt::print("  {:<18} not available: {}\n", backend, reason.what());
    }
  }
  fmt::print("\nOps, each in f32, f16 and bf16: tensors; sizes; scalars\n");
  for (const Op* op : catalogue()) fmt::print("  {:<18} {}\n", op->name, op->signature());
  return ExitCode::pass;
}

std::string prototype(const Op& op) {
  std::vector<std::string> parameters;
  for (const Operand& operand : op.operands) {
    const Type type = operand.fixedType.value_or(Type::f32);
    const char* element = type == Type::u32   ? "uint32_t"
                          : type == Type::i32 ? "int32_t"
                          : type == Type::u64 ? "uint64_t"
                                              : "float";
    parameters.push_back(
        fmt::format("{}{}* {}", operand.isWritten() ? "" : "const ", element, operand.name));
  }
  for (const Size& size : op.sizes) parameters.push_back("size_t " + size.name);
  for (const Scalar& scalar : op.scalars) parameters.push_back("float " + scalar.name);
  return fmt::format("void {}_f32({});", op.name, fmt::join(parameters, ", "));
}

void printClaims(const Op& op) {
  std::vector<Omission> absent;
  for (const auto& subject : openSubjects({}, {}, absent)) {
    const Claim claim = subject->rig.device().supports({op.name}).claim;
    std::vector<std::string> parts;
    if (claim.maxUlp > 0) parts.push_back(fmt::format("{} ULP", claim.maxUlp));
    if (claim.repeatable) parts.emplace_back("repeatable");
    if (claim.batchInvariant) parts.emplace_back("batch invariant");
    if (!parts.empty()) fmt::print("  {:<11} {}\n", subject->label, fmt::join(parts, ", "));
  }
}

ExitCode explain(const Op& op) {
  fmt::print("{}: {}\n\nSignature\n  {}\n  {}\n\nDomain\n", op.name, op.result, op.signature(),
             prototype(op));
  fmt::print(
      "  Values: 0, and either sign from 2^-40 to 2^20, wherever the result fits the type.\n");
  for (const Size& size : op.sizes)
    fmt::print("  {} from {}; judged up to {}\n", size.name, size.least, size.reach);
  for (const Scalar& scalar : op.scalars)
    fmt::print("  {} from {:g} to {:g}\n", scalar.name, scalar.low, scalar.high);
  if (!op.domain.empty()) fmt::print("  {}\n", op.domain);
  fmt::print("\nBound under the ieee profile: {}\n", op.bound);
  fmt::print(
      "u = 2⁻²⁴; y is the true value, H its worst error and σ its typical error.\n\n{}\n\nInputs\n",
      op.derivation);
  for (const Family& family : op.families) {
    fmt::print("  {}{}\n", family.name,
               family.inputs == Inputs::special ? " (a note, unless --strict)" : "");
  }
  fmt::print("\nClaims of the built-in kernels\n");
  printClaims(op);
  return ExitCode::pass;
}

const Command listCommand("list", "Show the backends and the ops",
                          [](CLI::App&) -> Action { return list; });

const Command explainCommand("explain", "Show an op's signature, domain, bound and derivation",
                             [](CLI::App& app) -> Action {
                               const CLI::Option* name =
                                   app.add_option("op", "An op that `list` shows")->required();
                               return [name] { return explain(opNamed(name->as<std::string>())); };
                             });

}  // namespace
}  // namespace ulpine::cli
