// Which generated cases go into a suite.
#pragma once

#include <functional>

#include "conformance/judge/check/selection.h"
#include "golden/suites/suite.h"

namespace ulpine {

struct Contents {
  /// That of a complete named suite, `declaredSuite`, or "custom".
  std::string name = "custom";
  Kernels kernels;
  Shard shard;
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

/// Of any set of kernels, with the cases that a named suite would have for each.
inline constexpr const char* declaredSuite = "declared-2";

/// Each op in each type.
Kernels kernelsOf(const std::vector<const Op*>& ops, const std::vector<Type>& types);

/// Calls `visit` with each case and its id. Throws InputError if some op has no room for any.
void forEachCase(const Contents& contents,
                 const std::function<void(const std::string& id, const Case&)>& visit);

Suite writeSuite(const std::filesystem::path& folder, const Contents& contents, bool withExpected);

}  // namespace ulpine
