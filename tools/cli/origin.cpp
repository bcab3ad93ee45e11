#include "tools/cli/origin.h"

#include <fmt/format.h>

#include "conformance/data/errors.h"
#include "conformance/data/files/sha256.h"
#include "conformance/judge/check/targets.h"

namespace ulpine::cli {

namespace fs = std::filesystem;

std::map<std::string, std::string> binariesOf(const std::string& target,
                                              const WorkerOptions& worker) {
  std::map<std::string, std::string> hashes{{"ulpine", sha256OfFile(worker.program)}};
  if (target.empty()) return hashes;
  const fs::path folder = fs::read_symlink(worker.program).parent_path();
  // A plug-in beside the program goes by its name alone, since machines install it in other places.
  for (const auto& [name, hash] : ingredientsInWorker(Target::parse(target).backend, worker))
    hashes[fs::path(name).parent_path() == folder ? fs::path(name).filename().string() : name] =
        hash;
  return hashes;
}

std::map<std::string, std::string> originOf(const std::string& command,
                                            std::span<const std::unique_ptr<DeviceUnderTest>> duts,
                                            const CaseFlags& cases, const JudgingFlags& judging) {
  if (!cases.shard) return {};
  if (cases.seed == "fresh") throw InputError("shards need one seed: give --seed a number");
  const Selection selection = cases.selection(duts);
  std::vector<std::string> ops;
  std::vector<std::string_view> types, targets;
  ops.reserve(selection.ops.size());
  for (const Op* op : selection.ops) ops.push_back(op->name + wordsOf(op->identity));
  for (const Type type : selection.types) types.push_back(nameOf(type));
  std::map<std::string, std::string> origin{{"command", command},
                                            {"version", ULPINE_VERSION},
                                            {"--op", fmt::format("{}", fmt::join(ops, ","))},
                                            {"--type", fmt::format("{}", fmt::join(types, ","))},
                                            {"--profile", judging.profile},
                                            {"--oracle", std::string(nameOf(judging.oracle))}};
  std::set<std::string> backends;
  for (const auto& dut : duts) {
    const DeviceInfo& device = dut->harness.device().info();
    origin["device for " + dut->label] =
        device.driver.empty() ? device.name : fmt::format("{} ({})", device.name, device.driver);
    targets.push_back(dut->label);
    backends.insert(Target::parse(dut->label).backend);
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
