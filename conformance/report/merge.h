// Shards' reports, put together as the report of a run that was not split.
#pragma once

#include "conformance/report/reader.h"

namespace ulpine {

/// Puts `parts` in order. Throws InputError unless they are every shard of one run, once each.
void requireWholeRun(std::vector<StoredReport>& parts);

/// `parts` are as `requireWholeRun` leaves them.
Report mergeReports(const std::vector<StoredReport>& parts);

}  // namespace ulpine
