#include "tools/cli/evidence.h"

#include <fmt/core.h>

#include "conformance/adapters/engine.h"
#include "conformance/files/sha256.h"

namespace ulpine::cli {

namespace fs = std::filesystem;

Contents contentsOf(const CaseFlags& flags, const std::string& suite) {
  const Contents named = suite.empty() ? Contents() : namedSuite(suite);
  Contents contents{named.name, flags.selection(), flags.seedValue(), flags.effort()};
  if (!flags.ops.empty() || !flags.types.empty() || contents.seed != named.seed ||
      contents.effort != named.effort) {
    contents.name = Contents().name;
  }
  if (flags.ops.empty()) contents.selection.ops = named.selection.ops;
  if (flags.types.empty()) contents.selection.types = named.selection.types;
  return contents;
}

Hashes binariesOf(const std::string& target, const WorkerOptions& worker) {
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
  Hashes hashes{{"ulpine", sha256OfFile(worker.program)}};
  const std::string plugIn = "libulpine_" + backend.string() + ".so";
  if (fs::is_regular_file(program.parent_path() / plugIn))
    hashes[plugIn] = sha256OfFile(program.parent_path() / plugIn);
  for (const fs::path& file : files) hashes[file.string()] = sha256OfFile(file);
  return hashes;
}

ExitCode deliver(const JudgingFlags& flags, Certification found) {
  if (found.verdict == Verdict::skipped)
    found.report.omissions.push_back({"a certificate", "see the last line", true});
  const ExitCode code = flags.deliver(found.report);
  fmt::print("{}\n", found.statement);
  return code;
}

}  // namespace ulpine::cli
