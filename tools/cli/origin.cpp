#include "tools/cli/origin.h"

#include <fmt/format.h>

#include "conformance/adapters/engine.h"
#include "conformance/check/targets.h"
#include "conformance/errors.h"
#include "conformance/files/sha256.h"

namespace ulpine::cli {

namespace fs = std::filesystem;

std::map<std::string, std::string> binariesOf(const std::string& target,
                                              const WorkerOptions& worker) {
  const fs::path program = fs::read_symlink(worker.program),
                 backend = Target::parse(target).backend;
  std::vector<fs::path> files;
  if (fs::is_regular_file(backend)) files.push_back(backend);
  if (extensionOf(backend) == ".toml") {
    for (const KernelSpec& kernel : readManifest(backend).kernels) {
      for (const Pass& pass : kernel.passes)
        files.insert(files.end(), pass.sources.begin(), pass.sources.end());
    }
  }
  std::map<std::string, std::string> hashes{{"ulpine", sha256OfFile(worker.program)}};
  const std::string plugIn = "libulpine_" + backend.string() + ".so";
  if (fs::is_regular_file(program.parent_path() / plugIn))
    hashes[plugIn] = sha256OfFile(program.parent_path() / plugIn);
  for (const fs::path& file : files) hashes[file.string()] = sha256OfFile(file);
  return hashes;
}

std::map<std::string, std::string> originOf(const std::string& command,
                                            std::span<const std::unique_ptr<Subject>> subjects,
                                            const CaseFlags& cases, const JudgingFlags& judging) {
  if (!cases.shard) return {};
  if (cases.seed == "fresh") throw InputError("shards need one seed: give --seed a number");
  const Selection selection = cases.selection();
  std::vector<std::string_view> ops, types, targets;
  for (const Op* op : selection.ops) ops.push_back(op->name);
  for (const Type type : selection.types) types.push_back(nameOf(type));
  std::map<std::string, std::string> origin{{"command", command},
                                            {"version", ULPINE_VERSION},
                                            {"--op", fmt::format("{}", fmt::join(ops, ","))},
                                            {"--type", fmt::format("{}", fmt::join(types, ","))},
                                            {"--profile", judging.profile},
                                            {"--oracle", std::string(nameOf(judging.oracle))}};
  std::set<std::string> backends;
  for (const auto& subject : subjects) {
    const DeviceInfo& device = subject->rig.device().info();
    origin["device for " + subject->label] =
        device.driver.empty() ? device.name : fmt::format("{} ({})", device.name, device.driver);
    targets.push_back(subject->label);
    backends.insert(Target::parse(subject->label).backend);
  }
  origin["targets"] = fmt::format("{}", fmt::join(targets, " "));
  for (const std::string& backend : backends) {
    // Any build of one version will do as the judge, but not as the kernel.
    const bool builtIn = std::ranges::count(builtInBackends, backend) != 0;
    for (const auto& [name, hash] : binariesOf(backend, judging.worker)) {
      if (builtIn || name != "ulpine") origin[hashPrefix + name] = hash;
    }
  }
  return origin;
}

}  // namespace ulpine::cli
