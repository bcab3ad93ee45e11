#include "conformance/targets/adapters/programs.h"

#include <unistd.h>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <sstream>

namespace ulpine {

std::vector<std::string> everyProgram(const std::string& name) {
  const auto variable = [](const char* key) {
    const char* value = std::getenv(key);
    return std::filesystem::path(value ? value : "");
  };
  std::vector<std::filesystem::path> folders;
  std::istringstream path(variable("PATH").string());
  for (std::string folder; std::getline(path, folder, ':');) folders.emplace_back(folder);
  const auto cache =
      variable("XDG_CACHE_HOME").empty() ? variable("HOME") / ".cache" : variable("XDG_CACHE_HOME");
  for (const auto& prefix :
       {variable("VULKAN_SDK"), variable("CONDA_PREFIX"), cache / "ulpine/shaderc"})
    folders.push_back(prefix / "bin");

  std::vector<std::string> programs;
  std::set<std::filesystem::path> seen;
  for (const std::filesystem::path& folder : folders) {
    const std::filesystem::path program = folder / name;
    if (folder.is_absolute() && access(program.c_str(), X_OK) == 0 &&
        seen.insert(canonical(program)).second)
      programs.push_back(program);
  }
  return programs;
}

}  // namespace ulpine
