#include "conformance/targets/worker/footprint.h"

#include <unistd.h>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace ulpine {
namespace {

std::vector<pid_t> processes() {
  std::vector<pid_t> all;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    pid_t process = 0;
    std::from_chars(name.data(), name.data() + name.size(), process);
    if (process > 0) all.push_back(process);
  }
  return all;
}

double sumIn(const std::string& file, std::initializer_list<std::string_view> keys) {
  std::ifstream status(file);
  double sum = 0;
  for (std::string line; std::getline(status, line);) {
    for (const std::string_view key : keys) {
      if (line.starts_with(key)) sum += std::stod(line.substr(key.size()));
    }
  }
  return sum;
}

/// The sum of these figures of a process's status; 0 if it has just ended.
double sumOf(pid_t process, std::initializer_list<std::string_view> keys) {
  return sumIn("/proc/" + std::to_string(process) + "/status", keys);
}

double memoryOf(pid_t process) {
  return 1024 * sumOf(process, {"RssAnon:", "RssShmem:", "VmSwap:"});
}

}  // namespace

double memoryOfGroup(pid_t group) {
  double bytes = 0;
  for (const pid_t process : processes()) {
    if (getpgid(process) == group) bytes += memoryOf(process);
  }
  return bytes;
}

double memoryWithWorkers() {
  double bytes = memoryOf(getpid());
  for (const pid_t process : processes()) {
    if (getpgid(process) == process && sumOf(process, {"PPid:"}) == getpid())
      bytes += memoryOfGroup(process);
  }
  return bytes;
}

double memoryAvailable() {
  double available = 1024 * sumIn("/proc/meminfo", {"MemAvailable:"}), limit = 0, used = 0;
  if (std::ifstream("/sys/fs/cgroup/memory.max") >> limit &&
      std::ifstream("/sys/fs/cgroup/memory.current") >> used)
    available = std::min(available, limit - used);
  return available;
}

double memoryOfMachine() { return double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE)); }

}  // namespace ulpine
