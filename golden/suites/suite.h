// A suite on disk. docs/formats.md describes it.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "conformance/cases/case.h"
#include "conformance/data/files/safetensors.h"

namespace ulpine {

inline constexpr int suiteFormat = 1;

/// The innocent reason why a text file no longer has its hash.
inline constexpr const char* lineEndsHint =
    " (a copy that changes line ends does that, as Git's autocrlf does)";

struct SuiteCase {
  /// Letters, digits, _ and - only, so that it is safe in a path.
  std::string id;
  const Op* op;
  Call call;
  std::string family;
  Inputs inputs = Inputs::any;
};

/// From a path inside a folder to the file's SHA-256.
using Hashes = std::map<std::string, std::string>;

struct Suite {
  /// That of a complete named suite, or "custom".
  std::string name = "custom";
  std::uint64_t seed = 0;
  Profile profile;
  /// The version of the bounds in expected/.
  int bounds = 0;
  std::vector<SuiteCase> cases;
  /// What was asked for and did not fit, each as "OP at PLACE".
  std::vector<std::string> leftOut;
  Hashes files;
  /// The commit of a model that came from the hub.
  std::string revision;

  /// For progress. `entry` is one of `cases`.
  double shareBefore(const SuiteCase& entry) const {
    return double(&entry - cases.data()) / double(cases.size());
  }
};

/// Writes the cases as they come, and suite.json last: a folder without it is no suite.
class SuiteWriter {
 public:
  /// `folder` is absent or empty. Without expected values the suite can still be run and judged.
  SuiteWriter(std::filesystem::path folder, Suite header, bool withExpected);

  void add(const std::string& id, const Case& testCase);
  /// A further file, which is hashed like the rest.
  void addFile(const std::string& path, const Safetensors& contents);
  void leaveOut(std::string what) { suite_.leftOut.push_back(std::move(what)); }
  Suite finish() &&;

 private:
  std::filesystem::path folder_;
  Suite suite_;
  bool withExpected_;
};

/// No less than the bytes that a case adds to a suite, expected values included.
double bytesInSuite(const Op& op, Type type, const Sizes& sizes);

/// Checks every file against its hash. Throws InputError, naming the file.
Suite readSuite(const std::filesystem::path& folder);
Case readCase(const std::filesystem::path& folder, const SuiteCase& entry);

/// What an answer records of its inputs' file: 64-bit FNV-1a, which a board's runner can afford.
std::string inputsHash(const std::filesystem::path& folder, const SuiteCase& entry);

/// The ops of which every call was left out.
std::set<std::string> opsLeftOut(const Suite& suite);

/// Throws InputError, naming the first file that is missing, altered or outside `folder`.
void requireIntact(const std::filesystem::path& folder, const Hashes& files);

}  // namespace ulpine
