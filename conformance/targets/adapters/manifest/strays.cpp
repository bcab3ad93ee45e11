#include "conformance/targets/adapters/manifest/strays.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/cases/op.h"
#include "conformance/data/files/names.h"
#include "conformance/data/files/text.h"
#include "conformance/ops/catalogue.h"
#include "conformance/targets/worker/memory_file.h"

namespace ulpine {
namespace {

/// Without case, punctuation or a C++ namespace.
std::string lettersOf(const std::string& name) {
  std::string letters = lowerCase(name.substr(name.rfind(':') + 1));
  std::erase_if(letters, [](unsigned char c) { return std::isalnum(c) == 0; });
  return letters;
}

bool seemsAKernel(const std::string& name, const std::set<std::string>& judgedOps) {
  static const std::vector<std::string> types{"f32",     "fp32", "float32", "f16",    "fp16",
                                              "float16", "f64",  "fp64",    "float64"};
  static const std::vector<std::string> looseTypes{"float", "half", "double", "f", "32", "16"};
  const std::string letters = lettersOf(name);
  const auto isType = [&](const std::string& type) { return letters.ends_with(type); };
  const auto isOp = [&](const std::string& op) {
    const std::string stem = lettersOf(op);
    if (!letters.starts_with(stem)) return false;
    const std::string rest = letters.substr(stem.size());
    return rest.empty()
               ? !judgedOps.contains(op)
               : std::ranges::count(looseTypes, rest) != 0 || editDistance(rest, "f32") <= 1;
  };
  const auto startsWithType = [&](const std::string& type) { return letters.starts_with(type); };
  return std::ranges::any_of(types, isType) || std::ranges::any_of(types, startsWithType) ||
         std::ranges::any_of(opNames(), isOp);
}

}  // namespace

std::vector<std::string> conventionalNames() {
  std::vector<std::string> names;
  for (const std::string& op : opNames()) {
    for (const Type type : storageTypes) names.push_back(fmt::format("{}_{}", op, nameOf(type)));
  }
  return names;
}

std::string listStrays(const std::vector<std::string>& names) {
  constexpr std::size_t most = 40;
  const std::vector<std::string> valid = conventionalNames();
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i)
    text += "\n  " + unknownName("kernel", names[i], valid);
  return names.size() <= most ? text : fmt::format("{}\n  and {} more", text, names.size() - most);
}

void warnOfStrays(const std::string& file, const std::vector<std::string>& unjudged,
                  const std::set<std::string>& judgedOps) {
  std::vector<std::string> strays = unjudged;
  std::erase_if(strays, [&](const std::string& name) { return !seemsAKernel(name, judgedOps); });
  if (!strays.empty()) warnOnce(file + " has functions that are not judged:" + listStrays(strays));
}

}  // namespace ulpine
