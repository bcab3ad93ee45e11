#include "golden/certificates/parts.h"

#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"
#include "conformance/judge/probe/findings.h"
#include "golden/certificates/certificate.h"

namespace ulpine {
namespace {

namespace fs = std::filesystem;

fs::path beside(const StoredReport& part, const std::string& name) {
  return pathInside(part.path.has_parent_path() ? part.path.parent_path() : ".", name);
}

}  // namespace

void gatherEvidence(const std::vector<StoredReport>& parts, const fs::path& folder) {
  struct Evidence {
    SuiteCase entry;
    fs::path suite, answers;
  };
  const fs::path probe = beside(parts.front(), probeFileName);
  if (fs::exists(probe)) probe::readFindings(probe);  // So that a refusal comes before any writing.
  Suite header;
  std::vector<Evidence> cases;
  for (const StoredReport& part : parts) {
    if (part.report.results.empty()) continue;  // There were more shards than kernels.
    const fs::path from = beside(part, "suite"), answers = beside(part, "answers");
    const Suite suite = readSuite(from);
    header = {suite.name, suite.seed, suite.profile};
    for (const SuiteCase& entry : suite.cases) {
      const fs::path answer = answerPath(answers, entry);
      if (!fs::exists(answer)) throw InputError("there is no answer " + answer.string());
      cases.push_back({entry, from, answers});
    }
  }
  std::ranges::stable_sort(cases, {}, [](const Evidence& one) {
    return std::tie(one.entry.call.op, one.entry.call.type);
  });
  SuiteWriter writer(folder / "suite", header, false);
  for (const auto& [entry, suite, answers] : cases) {
    writer.add(entry.id, readCase(suite, entry));
    copyAnswer(entry, answers, folder / "answers");
  }
  std::move(writer).finish();
  if (fs::exists(probe)) writeFile(folder / probe.filename(), readFile(probe));
}

}  // namespace ulpine
