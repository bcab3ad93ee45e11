#include "conformance/adapters/engine.h"

#include <algorithm>

#include "conformance/errors.h"
#include "conformance/files/names.h"

namespace ulpine {
namespace {

std::map<std::string, const EngineKind*>& kindsByExtension() {
  static std::map<std::string, const EngineKind*> kinds;
  return kinds;
}

}  // namespace

EngineKind::EngineKind(std::vector<std::string> extensions, std::vector<std::string> keys,
                       Open open)
    : extensions(std::move(extensions)), keys(std::move(keys)), open(open) {
  for (const std::string& extension : this->extensions) kindsByExtension()[extension] = this;
}

const EngineKind& EngineKind::of(const std::filesystem::path& source, const std::string& where) {
  const std::string extension = extensionOf(source);
  if (kindsByExtension().contains(extension)) return *kindsByExtension().at(extension);
  std::vector<std::string> known;
  for (const auto& [other, kind] : kindsByExtension()) known.push_back(other);
  throw InputError(where + ": " + unknownName("kind of source", extension, known));
}

std::string extensionOf(const std::filesystem::path& source) {
  const std::string name = source.filename().string();
  std::string extension =
      name.find(".so.") != std::string::npos ? ".so" : source.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  return extension;
}

}  // namespace ulpine
