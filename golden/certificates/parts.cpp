#include "golden/certificates/parts.h"

#include <algorithm>

#include "conformance/errors.h"
#include "conformance/files/files.h"
#include "golden/certificates/certificate.h"

namespace ulpine {

namespace fs = std::filesystem;

void gatherEvidence(const std::vector<StoredReport>& parts, const fs::path& folder) {
  requireEmpty(folder);
  Suite header;
  std::vector<std::pair<SuiteCase, fs::path>> cases;
  for (const StoredReport& part : parts) {
    if (part.report.results.empty()) continue;  // There were more shards than kernels.
    const fs::path from = part.path.parent_path();
    const Suite suite = readSuite(from / "suite");
    header = {suite.name, suite.seed, suite.profile};
    for (const SuiteCase& entry : suite.cases) {
      const fs::path answer = answerPath(from / "answers", entry);
      if (!fs::exists(answer)) throw InputError("there is no answer " + answer.string());
      cases.emplace_back(entry, from);
    }
  }
  std::ranges::stable_sort(
      cases, {}, [](const auto& one) { return std::tie(one.first.call.op, one.first.call.type); });
  SuiteWriter writer(folder / "suite", header, false);
  for (const auto& [entry, from] : cases) {
    writer.add(entry.id, readCase(from / "suite", entry));
    writeFile(answerPath(folder / "answers", entry), readFile(answerPath(from / "answers", entry)));
  }
  std::move(writer).finish();
  const fs::path probe = parts.front().path.parent_path() / probeFileName;
  if (fs::exists(probe)) writeFile(folder / probe.filename(), readFile(probe));
}

}  // namespace ulpine
