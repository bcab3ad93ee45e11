#include "conformance/worker/footprint.h"

#include <unistd.h>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <string>

namespace ulpine {
namespace {

/// 0 for a process that has just ended.
double memoryOfProcess(const std::filesystem::path& folder) {
  std::ifstream status(folder / "status");
  double bytes = 0;
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("RssAnon:") || line.starts_with("RssShmem:") ||
        line.starts_with("VmSwap:")) {
      bytes += 1024 * std::stod(line.substr(line.find(':') + 1));
    }
  }
  return bytes;
}

}  // namespace

double memoryOfGroup(pid_t group) {
  double bytes = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    pid_t process = 0;
    std::from_chars(name.data(), name.data() + name.size(), process);
    if (process > 0 && getpgid(process) == group) bytes += memoryOfProcess(entry.path());
  }
  return bytes;
}

double memoryOfMachine() { return double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE)); }

}  // namespace ulpine
