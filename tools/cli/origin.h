// What produced a run's answers, for certificates and for telling one run's shards from another's.
#pragma once

#include <map>
#include <string>

#include "tools/cli/judging.h"

namespace ulpine::cli {

/// The SHA-256 of this program, which holds the built-in kernels and shaders, and of all else that
/// goes into `target`: its files, what they include or load, and the compiler.
std::map<std::string, std::string> binariesOf(const std::string& target,
                                              const WorkerOptions& worker);

/// In an origin, what comes before the name of a file whose hash it holds.
inline const std::string hashPrefix = "SHA-256 of ";

/// `Report::origin`: empty unless the flags name a shard.
std::map<std::string, std::string> originOf(const std::string& command,
                                            std::span<const std::unique_ptr<DeviceUnderTest>> duts,
                                            const CaseFlags& cases, const JudgingFlags& judging);

}  // namespace ulpine::cli
