// What a run found.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "conformance/judge/shard.h"
#include "conformance/judge/verdict/gates.h"
#include "conformance/oracle/oracle.h"
#include "conformance/targets/devices/device.h"

namespace ulpine {

struct Sweep;

enum class Verdict { pass, fail, skipped };

struct Failure {
  Fault fault;
  /// The smallest failing case, or the place in a model.
  std::string smallestCase;
  /// Empty if no hypothesis fits.
  std::string cause;
  /// The path of the replay file, if one was saved.
  std::string replay;
  /// The cause's fixed name, from docs/causes.md; empty if it has none.
  std::string causeKind;
  /// A profile under which the sampled failures would pass; empty if there is none.
  std::string weakestProfile;
};

struct CaseRecord {
  std::string id;
  double ofBound = 0;
  std::optional<double> ofTypical;
  /// Of the outputs.
  std::string hash;
  bool failed = false;
  Sizes sizes;
};

/// The largest value of one size in a case that was not blind.
struct Reach {
  std::string size;
  std::uint64_t largest = 0;
  /// As in `Measurement`, of the finest case there that was not exact.
  double resolution = 0;
};

/// What a simulator's verdict covers.
struct Coverage {
  std::vector<std::string> checks;
  /// Ascending. Empty for a simulator that has no subgroups.
  std::vector<unsigned> subgroupSizes;
};

/// One op, in one type, on one device.
struct Result {
  std::string backend;  ///< The target's label.
  DeviceInfo device;    ///< With the profile that it was judged under.
  std::string op;
  Type type = Type::f32;
  /// Where the cases came from: empty for generated ones, otherwise a model's name.
  std::string model;
  /// Plain for a named op that nothing narrows.
  Definition definition;
  /// The bound, in a few words.
  std::string bound;
  Claim claim;
  Oracle oracle = Oracle::binary64;

  std::size_t cases = 0, failedCases = 0;
  /// Cases that the device refused, and the first reason.
  std::size_t skippedCases = 0;
  std::string skipReason;
  /// The worst of each figure of `Measurement`, and the sums of its counts.
  double maxUlp = 0, ofBound = 0, ofLimit = 0;
  std::optional<double> ofTypical;
  std::size_t evidence = 0, closeCalls = 0;
  /// Unset where it was not tried.
  std::optional<bool> repeatable, batchInvariant;
  /// Under a profile with intermediates: whether the cases that were tried without them passed.
  std::optional<bool> roundsOnce;
  std::vector<Reach> reach;
  /// What the kernel does outside the domain.
  std::vector<std::string> notes;
  /// What the kernel asks of its caller.
  std::vector<std::string> restrictions;
  std::optional<Failure> failure;
  /// Empty unless the run was asked to keep them.
  std::vector<CaseRecord> records;
  /// Set by a sweep, whose cases are single inputs.
  std::shared_ptr<const Sweep> sweep;
  std::optional<Coverage> coverage;

  /// Counts one case. It does not set `failure`, which says more than a measurement knows.
  void add(const Measurement& measurement);
  /// Counts a crash that no case explains, as the failure. `when` stands in place of the case.
  void addCrash(const std::string& what, const std::string& when);
  void skip(const std::string& reason);
  /// A pass needs evidence, and every case run.
  Verdict verdict() const;
  const char* verdictName() const;
};

/// Something that was not run at all.
struct Omission {
  std::string what, why;
  /// Whether the user named it, which makes the report incomplete.
  bool asked = false;
};

/// Raised whenever a bound's derivation changes.
inline constexpr int boundsVersion = 2;

/// Whether today's bounds for `result`'s op are those of `version`.
bool hasSameBounds(const Result& result, int version);

struct Report {
  std::uint64_t seed = 0;
  std::string effort;
  std::vector<Result> results;
  std::vector<Omission> omissions;
  /// Two reports with the same suite and seed are of the same cases.
  std::string suite;
  Shard shard;
  /// In a shard's report alone: all else that the shards of one run must have in common, by name.
  std::map<std::string, std::string> origin;
  /// The version that it was judged by.
  int bounds = boundsVersion;
  /// The commit of a model that came from the hub.
  std::string revision;

  /// `skipped` stands for incomplete, which an empty report is too.
  Verdict verdict() const;
  const char* verdictName() const;
};

}  // namespace ulpine
