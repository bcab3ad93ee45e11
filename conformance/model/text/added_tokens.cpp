#include "conformance/model/text/added_tokens.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "conformance/data/files/text.h"

namespace ulpine {
namespace {
using nlohmann::json;

/// In the order in which new ones get their ids.
constexpr std::array standardRoles{"bos_token", "eos_token", "unk_token", "sep_token",
                                   "pad_token", "cls_token", "mask_token"};

/// A token where a file names it: text, or an object with `content` and flags.
struct Mention {
  const SettingsFile* file;
  std::string key;
  json value;

  std::string text() const {
    const json& content = value.contains("content") ? value["content"] : value;
    if (!content.is_string()) file->refuse(key, value, "but must be a token's text");
    return content;
  }

  bool flag(const std::string& name, bool otherwise) const {
    if (!value.contains(name) || value[name].is_null()) return otherwise;
    if (value[name].is_boolean()) return value[name];
    file->refuse(key + "/" + name, value[name], "but must be true or false");
  }
};

using Mentions = std::vector<Mention>;
using ByRole = std::map<std::string, Mention>;

void append(Mentions& to, const SettingsFile& file, const std::string& key) {
  if (file[key].is_null()) return;
  for (std::size_t i = 0; const json& value : file.list(key)) {
    to.push_back({&file, fmt::format("{}/{}", key, i++), value});
  }
}

void assign(ByRole& to, const SettingsFile& file, const std::string& key) {
  if (file[key].is_null()) return;
  for (const auto& [role, value] : file.object(key).items()) {
    to[role] = {&file, fmt::format("{}/{}", key, role), value};
  }
}

bool isStandard(const std::string& role) { return std::ranges::count(standardRoles, role) != 0; }

/// Special tokens have a role, such as "pad_token" or one of the model's own, or stand in a list.
struct Specials {
  ByRole byRole;
  Mentions listed;
  /// The text of those that transformers knows when it reads added_tokens.json, and so makes
  /// special there. Defaults, tagged objects and the older list come later.
  std::unordered_set<std::string> early;

  explicit Specials(const TokenizerFiles& files) {
    if (files.options) readOptions(*files.options);
    if (files.special) readMap(*files.special);
    const auto note = [&](const Mention& token) {
      if (!token.value.is_null() && !token.value.contains("__type")) early.insert(token.text());
    };
    for (const auto& [role, token] : byRole) {
      if (isStandard(role)) note(token);
    }
    std::ranges::for_each(listed, note);

    if (!hasList_) listed = ifNoList_;
    if (!files.generic) {
      for (const char* role : {"bos_token", "eos_token", "unk_token"}) {
        byRole.insert({role, {nullptr, role, "<|endoftext|>"}});
      }
    } else if (const std::string key = "padding/pad_token"; !(*files.whole)[key].is_null()) {
      byRole.insert({"pad_token", {&*files.whole, key, (*files.whole)[key]}});
    }
    for (const auto& [role, token] : overriding_) byRole[role] = token;
    std::erase_if(byRole, [](const auto& entry) { return entry.second.value.is_null(); });
  }

 private:
  /// Two names of one list. The newer may also be an object of roles.
  static constexpr const char *older = "additional_special_tokens", *newer = "extra_special_tokens";

  void readOptions(const SettingsFile& file) {
    for (const auto& [key, value] : file[""].items()) {
      if (!key.ends_with("_token")) continue;
      if (isStandard(key) || value.contains("__type")) {
        byRole[key] = {&file, key, value};
      } else if (value.is_string()) {
        overriding_[key] = {&file, key, value};
      }
    }
    const bool renamed = file[newer].empty() && file[""].contains(older);
    const char* list = renamed ? older : newer;
    if (file[list].is_object()) {
      assign(overriding_, file, list);
    } else {
      hasList_ = file[""].contains(list);
      append(listed, file, list);
    }
    if (!renamed) append(ifNoList_, file, older);
    if (overriding_.empty()) assign(overriding_, file, "model_specific_special_tokens");
  }

  void readMap(const SettingsFile& file) {
    for (const auto& [key, value] : file[""].items()) {
      if (!key.ends_with("_token")) continue;
      const bool isToken = isStandard(key) || value.is_string() || value.is_object();
      byRole[key] = {&file, key, isToken ? value : json()};
    }
    if (file[""].contains(older)) {
      ifNoList_.clear();
      append(ifNoList_, file, older);
    }
    if (!file[""].contains(newer)) return;
    hasList_ = !file[newer].is_object();
    if (!file[newer].is_array()) listed.clear();
    hasList_ ? append(listed, file, newer) : assign(overriding_, file, newer);
  }

  ByRole overriding_;  // These win over `byRole`, whichever file they are in.
  Mentions ifNoList_;  // Under the older name, which counts only if the newer gives no list.
  bool hasList_ = false;
};

/// The tokenizers library takes no id from a file: a piece keeps its own, and any other token gets
/// the next.
class Numbering {
 public:
  explicit Numbering(Vocabulary& vocabulary)
      : vocabulary_(vocabulary), next_(vocabulary.pieces.size()) {}

  bool isNew(const std::string& text) const {
    return !text.empty() && !vocabulary_.added.contains(text) && !vocabulary_.pieces.contains(text);
  }

  /// An entry with an id settles a token's flags. Otherwise the last mention of a new form does.
  void addSpecial(const Mention& token) {
    const bool special = !token.value.contains("__type") || token.flag("special", false);
    const std::tuple form(token.text(), token.value.is_string(), special,
                          token.flag("normalized", !special));
    if (!withId_.contains(token.text()) && forms_.insert(form).second) add(token, true);
  }

  /// The model was trained with the file's id and transformers would use another: neither is right.
  void addWithId(const Mention& token, Token id, bool special) {
    withId_.insert(token.text());
    const std::optional<Token> given = add(token, special);
    if (!given || *given == id) return;
    vocabulary_.disputed[token.text()] =
        fmt::format("{} gives '{}' the id {}, but transformers numbers it {}", token.file->name(),
                    token.text(), id, *given);
  }

 private:
  std::optional<Token> add(const Mention& token, bool special) {
    const std::string text = token.text();
    if (text.empty()) return std::nullopt;
    for (const char* name : {"single_word", "lstrip", "rstrip"}) {
      if (!token.flag(name, false)) continue;
      token.file->refuse(token.key + "/" + name, true, "but ulpine runs GPT-2, where it is false");
    }
    if (isNew(text)) {
      vocabulary_.added[text] = next_++;
    } else if (!vocabulary_.added.contains(text)) {
      const Token id = vocabulary_.added[text] = vocabulary_.pieces.at(text);
      next_ = std::max(next_, id + 1);
    }
    if (token.flag("normalized", !special)) {
      vocabulary_.soughtLast.insert(text);
    } else {
      vocabulary_.soughtLast.erase(text);
    }
    return vocabulary_.added[text];
  }

  Vocabulary& vocabulary_;
  Token next_;
  std::unordered_set<std::string> withId_;
  std::set<std::tuple<std::string, bool, bool, bool>> forms_;
};

constexpr std::uint64_t largestId = std::numeric_limits<Token>::max();

std::vector<std::pair<Token, Mention>> addedInWhole(const SettingsFile& file) {
  Mentions tokens;
  append(tokens, file, "added_tokens");
  std::vector<std::pair<Token, Mention>> byId;
  for (const Mention& token : tokens) {
    const std::string key = token.key + "/id";
    byId.emplace_back(file.whole(key, file[key], 0, largestId), token);
  }
  return byId;
}

/// The tokens that the files give an id.
std::map<Token, Mention> declared(const TokenizerFiles& files, const Specials& specials) {
  std::map<Token, Mention> byId;
  if (files.hasDecoder()) {
    const SettingsFile& file = *files.options;
    for (const auto& [key, token] : file.object("added_tokens_decoder").items()) {
      const auto id = parseWhole(key, largestId);
      if (!id) file.refuse("a key of added_tokens_decoder", key, "but must be a token");
      byId[*id] = {&file, "added_tokens_decoder/" + key, token};
    }
    return byId;
  }
  if (files.added) {
    for (const auto& [text, id] : (*files.added)[""].items()) {
      const json token{{"content", text}, {"normalized", !specials.early.contains(text)}};
      byId[files.added->whole(text, id, 0, largestId)] = {&*files.added, text, token};
    }
  }
  if (files.whole) {
    for (const auto& [id, token] : addedInWhole(*files.whole)) byId[id] = token;
  }
  return byId;
}

/// transformers takes these in the order of the files' keys, which JSON does not promise to keep.
void addOwnRoles(const ByRole& byRole, Numbering& numbering) {
  bool oneIsNew = false;
  for (const auto& [role, token] : byRole) {
    if (isStandard(role)) continue;
    if (numbering.isNew(token.text()) && std::exchange(oneIsNew, true)) {
      token.file->refuse(token.key, token.text(), "but needs an id in added_tokens_decoder");
    }
    numbering.addSpecial(token);
  }
}

}  // namespace

void addTokens(const TokenizerFiles& files, Vocabulary& vocabulary) {
  const Specials specials(files);
  Numbering numbering(vocabulary);
  if (files.generic) {
    for (const auto& [id, token] : addedInWhole(*files.whole)) {
      numbering.addWithId(token, id, token.flag("special", false));
    }
  }
  std::unordered_set<std::string> withRole;
  for (const auto& [role, token] : specials.byRole) withRole.insert(token.text());
  for (const auto& [id, token] : declared(files, specials)) {
    numbering.addWithId(token, id, token.flag("special", false) || withRole.contains(token.text()));
  }
  for (const char* role : standardRoles) {
    if (specials.byRole.contains(role)) numbering.addSpecial(specials.byRole.at(role));
  }
  addOwnRoles(specials.byRole, numbering);
  for (const Mention& token : specials.listed) numbering.addSpecial(token);
}

}  // namespace ulpine
