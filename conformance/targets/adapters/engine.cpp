#include "conformance/targets/adapters/engine.h"

#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"
#include "conformance/data/files/sha256.h"
#include "conformance/data/files/text.h"

namespace ulpine {
namespace {

std::map<std::string, const EngineKind*>& kindsByExtension() {
  static std::map<std::string, const EngineKind*> kinds;
  return kinds;
}

}  // namespace

EngineKind::EngineKind(std::vector<std::string> extensions, std::vector<std::string> keys,
                       Open open, Trace trace)
    : extensions(std::move(extensions)), keys(std::move(keys)), open(open), trace(trace) {
  for (const std::string& extension : this->extensions) kindsByExtension()[extension] = this;
}

bool EngineKind::hasSimulator() const { return std::ranges::count(keys, "groups") != 0; }

bool EngineKind::exists(const std::filesystem::path& source) {
  return kindsByExtension().contains(extensionOf(source));
}

const EngineKind& EngineKind::of(const std::filesystem::path& source, const std::string& where) {
  const std::string extension = extensionOf(source);
  if (kindsByExtension().contains(extension)) return *kindsByExtension().at(extension);
  std::vector<std::string> known;
  for (const auto& [other, kind] : kindsByExtension()) known.push_back(other);
  throw InputError(where + ": " + unknownName("kind of source", extension, known));
}

std::vector<Ingredient> ingredientsOf(const std::set<std::filesystem::path>& files) {
  std::vector<Ingredient> ingredients;
  ingredients.reserve(files.size());
  for (const auto& file : files) ingredients.push_back({file, sha256OfFile(file)});
  return ingredients;
}

std::string extensionOf(const std::filesystem::path& source) {
  const std::string name = source.filename().string();
  if (name.substr(0, name.find_last_not_of(".0123456789") + 1).ends_with(".so")) return ".so";
  return lowerCase(source.extension());
}

}  // namespace ulpine
