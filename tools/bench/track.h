// What a race is written against. A race is one file in races/ that defines a `Race`.
#pragma once

#include <memory>
#include <optional>

#include "conformance/targets/devices/device.h"
#include "tools/bench/bench.h"
#include "tools/bench/contender.h"
#include "tools/bench/limits.h"
#include "tools/bench/peers/peers.h"

namespace ulpine::bench {

class Track;

struct Race {
  /// If `run` throws Unavailable, the race is reported as absent.
  Race(const std::string& name, void (*run)(Track&));
  void (*run)(Track&);
};

/// A race goes ahead only if every output is within `tolerance` × the largest magnitude of
/// `values`. That shows that all do the same work; `ulpine check` is what shows ours to be right.
struct Expectation {
  std::optional<Tensor> values;  ///< Ours, if absent.
  double tolerance;
};

/// The first call wakes threads and fills caches for the second.
inline constexpr Turn shortTurn{.calls = 2, .seconds = 0.025};

/// Our job at some size, for the scaling check.
struct SizedJob {
  double work;
  std::function<void()> run;
};

class Track {
 public:
  explicit Track(const Options& options);

  void hold(const std::string& name, const Race& race);
  const Report& report() const { return report_; }

  Device& cpu() { return *cpu_; }
  /// Lists a race's own device among the report's versions.
  void nameDevice(const std::string& backend, const std::string& name) {
    report_.versions[backend] = libraries_.versions[backend] = name;
  }

  /// Checks every output, then lets ours, the peers and the heat's limits take turns.
  void race(const Heat& heat, const Expectation& expected, const Job& ours,
            const std::vector<Peer>& peers, Turn turn = shortTurn);

  /// Times `command`, which throws if its outcome is wrong: one call, or the best of those that
  /// fill two seconds. Each peer takes a turn of a second before that, and one after.
  void runOnce(const std::string& what, Budget budget, const std::function<void()>& command,
               const std::vector<Peer>& peers = {});

  /// Times the job that `make` gives for `usual` and for ten times that, and measures how far the
  /// process's memory grows while it is made and run.
  void scale(const std::string& sizeName, std::size_t usual,
             const std::function<SizedJob(std::size_t)>& make);

 private:
  std::optional<Contender> enter(const Peer& peer);

  Options options_;
  Report report_;
  Libraries libraries_;
  Limits limits_;
  std::unique_ptr<Device> cpu_;
  std::string race_;
};

}  // namespace ulpine::bench
