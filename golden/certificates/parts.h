// A shard of a certificate is a folder with suite/ and answers/ for its own kernels, and a report.
#pragma once

#include "conformance/report/reader.h"

namespace ulpine {

inline constexpr auto partReportName = "part.json";

/// Unites the evidence that lies beside each report in the empty `folder`, as one run would have
/// left it. Throws InputError if a shard's suite has been altered or an answer is missing.
void gatherEvidence(const std::vector<StoredReport>& parts, const std::filesystem::path& folder);

}  // namespace ulpine
