#include "conformance/targets/adapters/includes.h"

#include <sstream>

#include "conformance/targets/adapters/compiler.h"

namespace ulpine {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> namesIncludedBy(const fs::path& file) {
  std::vector<std::string> names;
  std::istringstream lines(readSource(file));
  for (std::string line; std::getline(lines, line);) {
    const std::size_t word = line.find_first_not_of(" \t#"), open = line.find_first_of("\"<");
    if (line.find('#') >= word || open == std::string::npos ||
        line.compare(word, 7, "include") != 0)
      continue;
    names.push_back(line.substr(open + 1, line.find_first_of("\">", open + 1) - open - 1));
  }
  return names;
}

std::vector<fs::path> searchPathOf(const Pass& pass) {
  std::vector<fs::path> folders = pass.include;
  for (const fs::path& source : pass.sources) folders.push_back(source.parent_path());
  bool next = false;
  for (const std::string& flag : pass.flags.value_or(std::vector<std::string>())) {
    if (next) folders.emplace_back(flag);
    next = flag == "-I";
    if (!next && flag.starts_with("-I")) folders.emplace_back(flag.substr(flag[2] == ' ' ? 3 : 2));
  }
  return folders;
}

}  // namespace

std::vector<Ingredient> traceIncludes(const Pass& pass) {
  if (extensionOf(pass.sources.front()) == ".spv") return {};
  std::set<fs::path> headers, seen;
  for (std::vector<fs::path> pending = pass.sources; !pending.empty();) {
    const fs::path file = pending.back();
    pending.pop_back();
    std::vector<fs::path> folders = searchPathOf(pass);
    folders.push_back(file.parent_path());
    for (const std::string& name : namesIncludedBy(file)) {
      for (const fs::path& folder : folders) {
        const fs::path header = folder / name;
        if (std::error_code absent;
            !is_regular_file(header, absent) || !seen.insert(canonical(header)).second)
          continue;
        headers.insert(pending.emplace_back(header));
      }
    }
  }
  return ingredientsOf(headers);
}

}  // namespace ulpine
