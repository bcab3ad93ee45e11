// Which generated cases go into a suite.
#pragma once

#include <functional>

#include "conformance/judge/check/selection.h"
#include "golden/suites/suite.h"

namespace ulpine {

struct Contents {
  /// That of a complete named suite, or "custom".
  std::string name = "custom";
  /// The core ops if none is named, and f32 if no type is.
  Selection selection;
  std::uint64_t seed = defaultSeed;
  Effort effort = Effort::normal;
  Profile profile;
  /// The suite's size with expected values, shared equally between its ops and types.
  double maxBytes = infinity;
};

/// The suites that a certificate can be of. A name stands for the same cases for ever.
std::vector<std::string> suiteNames();
/// `gpt2` and `full` stand for the current ones. Throws InputError.
Contents namedSuite(const std::string& name);

/// The smallest named suite that holds every kernel of `device`, or else the largest.
std::string suiteFor(Device& device);

/// Calls `visit` with each case and its id. Throws InputError if some op has no room for any.
void forEachCase(const Contents& contents,
                 const std::function<void(const std::string& id, const Case&)>& visit);

Suite writeSuite(const std::filesystem::path& folder, const Contents& contents, bool withExpected);

}  // namespace ulpine
