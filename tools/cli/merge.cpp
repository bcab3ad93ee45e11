#include "conformance/report/merge.h"

#include "conformance/data/errors.h"
#include "golden/certificates/parts.h"
#include "tools/cli/evidence.h"
#include "tools/cli/origin.h"

namespace ulpine::cli::merge_command {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  std::vector<std::string> parts;
  std::string folder;
  JudgingFlags judging;
};

/// A certificate rests on its own evidence, so the shards' answers are judged again.
ExitCode certify(const Arguments& arguments, const std::vector<StoredReport>& parts,
                 CheckOptions options) {
  const auto& origin = parts.front().report.origin;
  options.profile = origin.at("--profile");
  Hashes binaries;
  for (const auto& [name, value] : origin) {
    if (name.starts_with(hashPrefix)) binaries[name.substr(hashPrefix.size())] = value;
  }
  gatherEvidence(parts, arguments.folder);
  return deliver(arguments.judging, issueCertificate(arguments.folder, binaries, options));
}

ExitCode merge(const Arguments& arguments, const CheckOptions& options) {
  std::vector<StoredReport> parts;
  parts.reserve(arguments.parts.size());
  for (const fs::path path : arguments.parts)
    parts.push_back(readReport(fs::is_directory(path) ? path / partReportName : path));
  requireWholeRun(parts);
  const bool certifying = parts.front().report.effort == "stored";
  if (certifying == arguments.folder.empty()) {
    throw InputError(certifying ? "these are shards of a certificate: name its folder with --out"
                                : "--out is for shards of a certificate; --json writes the report");
  }
  return certifying ? certify(arguments, parts, options)
                    : arguments.judging.deliver(mergeReports(parts));
}

Action declare(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("parts", arguments->parts, "Every shard's JSON report, or its folder from certify")
      ->required();
  declareOutput(app, "--out", Output::Kind::newFolder, arguments->folder,
                "An empty folder for the certificate");
  arguments->judging.declareReports(app, Output::Kind::mergedReport);
  return [=] { return withSettings(arguments->judging, std::bind_front(merge, *arguments)); };
}

const Command command("merge", "Put the shards of a check, sweep or certificate together", declare);

}  // namespace
}  // namespace ulpine::cli::merge_command
