// Our speed beside other libraries' and beside the machine's limits, all in one run.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace ulpine::bench {

struct Options {
  std::vector<std::string> races;    ///< Names, or their first words. None means all.
  std::vector<std::string> without;  ///< Peers to leave out.
  unsigned threads = 0;              ///< For every side. 0 is one on each core.
  unsigned rounds = 8;
  bool scaling = true;
  std::string openBlas = "libopenblas.so.0";
  std::string oneDnn = "libdnnl.so.2";
  std::string ggml = "libggml-vulkan.so";
};

/// What bounds a speed. The first three are in operations a second, where a multiply-add counts as
/// two, and memory is in bytes read a second.
enum class Limit { fusedF32, fusedF64, unfusedF64, memory };

/// `amount` of work in a second is a speed of 1 `unit`.
struct Work {
  double amount;
  std::string unit;
};

/// How much of a limit one call uses up, and the share that we aim to reach or pass.
struct Demand {
  Limit limit;
  double amount;
  double target = 0;
};

/// A race at one shape.
struct Heat {
  std::string shape;
  Work work;
  std::vector<Demand> demands;
  double target = 0;  ///< Of our speed to the best peer's. Here as elsewhere, 0 is no target.
};

/// The time of one side's best call.
struct Timing {
  std::string name;
  double seconds;
};

struct Result {
  std::string race;
  Heat heat;
  double seconds;
  std::vector<Timing> peers;  ///< Fastest first.
};

/// One of our jobs at its usual size and at ten times that. The first three are factors.
struct Growth {
  std::string race, sizes;
  double work, time, memory;
  double bytes;  ///< At the larger size.
};

/// What a whole command may cost.
struct Budget {
  double seconds = 0;
  double timesPeer = 0;  ///< The most of the best peer's time.
  double bytes = 0;
  /// Whether memory counts only as far as it grows, which leaves out the operands.
  bool countsGrowth = false;
};

/// A whole command, which is too long to repeat.
struct Run {
  std::string race, what;
  Budget budget;
  double seconds;
  double bytes;               ///< The most that this process and its workers held together.
  std::vector<Timing> peers;  ///< Fastest first.
};

struct Report {
  std::string device;
  std::size_t threads;
  unsigned rounds;
  std::map<std::string, std::string> versions;  ///< Of each peer that ran.
  std::map<std::string, std::string> absences;  ///< Why a peer or a race could not run.
  std::map<Limit, double> limits;               ///< Those that the races needed.
  std::vector<Result> results;
  std::vector<Run> runs;
  std::vector<Growth> growths;
};

std::vector<std::string> raceNames();

/// Throws KernelFault if any side gives a wrong result, and InputError for an unknown name.
Report measure(const Options& options);

std::string toText(const Report& report);
std::string toJson(const Report& report);

}  // namespace ulpine::bench
