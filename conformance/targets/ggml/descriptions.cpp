#include "conformance/targets/ggml/descriptions.h"

#include <fmt/format.h>
#include <algorithm>
#include <sstream>

#include "conformance/data/files/toml.h"
#include "conformance/targets/ggml/embedded.h"

namespace ulpine::ggml {
namespace {

using Keys = std::map<std::string, TomlValue>;
using Words = std::map<std::string, std::string>;

/// `words`, with those of the table under `key` in the place of any that have their names.
Words with(Words words, const Keys& keys, const std::string& key) {
  if (!keys.contains(key)) return words;
  for (const auto& [name, value] : keys.at(key).entries()) words[name] = value.text();
  return words;
}

std::string expanded(std::string text, const Words& words) {
  for (std::size_t at = 0; (at = text.find('$', at)) != std::string::npos;) {
    const std::size_t end =
        std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at + 1), text.size());
    const auto word = words.find(text.substr(at + 1, end - at - 1));
    text.replace(at, end - at, word == words.end() ? "" : word->second);
  }
  return text;
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

Freedom freedomOf(const std::string& text, std::size_t rank) {
  const std::uint32_t last = 1U << (rank - 1);
  return {text.starts_with("all")    ? 2 * last - 1
          : text.starts_with("rows") ? last - 1
                                     : last / 2,
          text.ends_with("+offset"), text.ends_with("+aligned") ? 8U : 1U};
}

Description describe(const Keys& keys, const Words& words, Words ranges) {
  const auto list = [&](const std::string& key) {
    std::vector<std::string> texts;
    if (keys.contains(key)) texts = keys.at(key).texts();
    for (std::string& text : texts) text = expanded(text, words);
    return texts;
  };
  const auto one = [&](const std::string& key) { return list(key).empty() ? "" : list(key)[0]; };
  Description made{{one("op"), {one("signature"), "signature"}, {one("formula"), "formula"}}};
  Definition& definition = made.definition;
  const Signature& signature = made.signature = Signature(definition.signature);
  std::vector<std::string> names = made.variableNames();
  for (const std::string& text : list("parameters")) {
    const bool isIdle = text.starts_with('~');
    made.parameters.push_back(
        {text[isIdle] == 'f', isIdle, Expression(text.substr(4 + isIdle), definition.name, names)});
  }
  for (const Operand& operand : signature.operands) names.push_back(operand.name);
  for (const auto& [name, range] : with(std::move(ranges), keys, "ranges")) {
    if (std::ranges::count(names, name) != 0)
      definition.ranges[name] = {expanded(range, words), "ranges"};
  }
  for (const std::string& text : list("assumes")) definition.assumes.push_back({text, "assumes"});
  if (keys.contains("ties")) definition.ties = tiesNamed(one("ties"));

  for (const unsigned char letter : stemOf(definition.name))
    made.node += char(std::toupper(letter));
  for (const std::string& name : list("sources"))
    made.sources.emplace_back(signature.operandIndex(name));
  const std::vector<std::string> followers = list("followers");
  const std::size_t sources = signature.operands.size() - 1 - followers.size();
  for (std::size_t i = 0; !keys.contains("sources") && i < sources; ++i) made.sources.push_back(i);
  for (const std::string& op : followers)
    made.followers.emplace_back(op, sources + made.followers.size());
  for (const std::string& name : list("storage")) made.storage.push_back(storageTypeNamed(name));
  if (made.storage.empty()) made.storage = {Type::f32};
  for (const std::string& name : list("varies"))
    made.varies.push_back(signature.operandIndex(name));
  made.variants = split(one("variants"), ' ');
  made.tries = list("tries");
  for (const auto& [name, text] : with({}, keys, "strided")) {
    const std::size_t operand = signature.operandIndex(name);
    made.strided.resize(signature.operands.size());
    made.strided[operand] =
        freedomOf(expanded(text, words), signature.operands[operand].extents.size());
  }
  made.reshapes = keys.contains("reshapes");
  made.shortcut = one("shortcut");
  made.backends = one("backends");
  return made;
}

std::vector<Description> readDescriptions() {
  const toml::table common = parseToml(embeddedFiles.at("common.toml"), "common.toml");
  const Keys shared = TomlValue(common, "common.toml").entries();
  std::vector<Description> all;
  for (const auto& [name, text] : embeddedFiles) {
    if (!name.ends_with(".toml") || name == "common.toml") continue;
    const toml::table document = parseToml(text, std::string(name));
    const Keys file = TomlValue(document, "a file of ops").entries({"words", "ops"});
    for (const TomlValue& entry : file.at("ops").items()) {
      const Keys keys =
          entry.entries({"op", "signature", "formula", "ranges", "assumes", "ties", "sources",
                         "parameters", "storage", "varies", "variants", "strided", "tries",
                         "reshapes", "shortcut", "followers", "backends", "words", "forms"});
      const Words words = with(with(with({}, shared, "words"), file, "words"), keys, "words"),
                  ranges = with({}, shared, "ranges");
      if (!keys.contains("forms")) {
        all.push_back(describe(keys, words, ranges));
        continue;
      }
      for (const TomlValue& form : keys.at("forms").items())
        all.push_back(describe(keys, with(words, {{"form", form}}, "form"), ranges));
    }
  }
  return all;
}

/// `ending` is "q4_K" or "f32.f16".
std::optional<Variant> variantOf(const Description& description, const std::string& ending) {
  Variant variant{&description};
  for (const std::string& name : split(ending, '.')) {
    const std::optional<Type> type = typeOf(name);
    if (!type) return std::nullopt;
    variant.varied.push_back(*type);
  }
  if (variant.varied.size() == 1 && !description.varies.empty())
    variant.varied.resize(description.varies.size(), Type(variant.varied[0]));
  return variant.varied.size() == description.varies.size() ? std::optional(variant) : std::nullopt;
}

}  // namespace

std::vector<std::string> Description::variableNames() const {
  std::vector<std::string> names = signature.sizeNames;
  names.insert(names.end(), signature.scalarNames.begin(), signature.scalarNames.end());
  return names;
}

bool Description::isFor(const std::string& backend) const {
  return backends.starts_with("not ") ? backends != "not " + backend
                                      : backends.empty() || backends == backend;
}

std::string Variant::name() const {
  std::string text = description->definition.name;
  for (const Type type : varied) {
    text += fmt::format(".{}", nameOf(type));
    if (std::ranges::count(varied, type) == std::ssize(varied)) break;
  }
  return text;
}

Definition Variant::definition() const {
  Definition made = description->definition;
  made.name = name();
  for (std::size_t i = 0; i < varied.size(); ++i) {
    made.types[description->signature.operands[description->varies[i]].name] = {
        std::string(nameOf(varied[i])), "types"};
  }
  return made;
}

std::vector<Type> Variant::typesUnder(Type storage) const {
  std::vector<Type> types;
  types.reserve(description->signature.operands.size());
  for (const Operand& operand : description->signature.operands)
    types.push_back(operand.typeUnder(storage));
  for (std::size_t i = 0; i < varied.size(); ++i) types[description->varies[i]] = varied[i];
  return types;
}

const std::vector<Description>& descriptions() {
  static const std::vector<Description> all = readDescriptions();
  return all;
}

std::vector<Variant> usualVariants(const std::string& backend) {
  std::vector<Variant> all;
  for (const Description& description : descriptions()) {
    if (!description.isFor(backend)) continue;
    if (description.varies.empty()) all.push_back({&description});
    for (const std::string& ending : description.variants)
      all.push_back(variantOf(description, ending).value());
  }
  return all;
}

std::optional<Variant> variantNamed(const std::string& name) {
  for (const Description& description : descriptions()) {
    const std::string& own = description.definition.name;
    if (name != own && !name.starts_with(own + '.')) continue;
    if (auto variant = variantOf(description, name.substr(std::min(own.size() + 1, name.size()))))
      return variant;
  }
  return std::nullopt;
}

std::optional<Type> typeOf(std::string_view name) {
  try {
    const Type type = typeNamed(name);
    return nameOf(type) == name ? std::optional(type) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace ulpine::ggml
