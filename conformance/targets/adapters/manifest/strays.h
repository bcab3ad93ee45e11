// Functions that look like kernels, in a file of kernels, and are not judged.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace ulpine {

/// OP_TYPE, for every op and storage type.
std::vector<std::string> conventionalNames();

/// In a worker: names on standard error those of `unjudged` that seem meant to be judged: they end
/// in a type, or are an op's name but for a slip. `judgedOps` are the ops that have a kernel.
void warnOfStrays(const std::string& file, const std::vector<std::string>& unjudged,
                  const std::set<std::string>& judgedOps);

/// A line for each, with the nearest conventional name.
std::string listStrays(const std::vector<std::string>& names);

}  // namespace ulpine
