#include "conformance/targets/adapters/wgsl/source.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"
#include "conformance/targets/adapters/compiler.h"

namespace ulpine::wgsl {
namespace {

bool inWord(unsigned char letter) { return std::isalnum(letter) || letter == '_' || letter > 127; }

/// Block comments nest.
std::size_t commentLength(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find_first_of("\r\n"), text.size());
  if (!text.starts_with("/*")) return 0;
  std::size_t at = 2;
  for (int depth = 1; depth > 0 && at < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (pair != "/*" && pair != "*/") continue;
    depth += pair == "/*" ? 1 : -1;
    ++at;
  }
  return at;
}

std::vector<std::string_view> tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    std::size_t length = commentLength(text);
    if (length == 0) {
      length = std::max<std::size_t>(std::ranges::find_if_not(text, inWord) - text.begin(), 1);
      if (!std::isspace(static_cast<unsigned char>(text[0])))
        tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(length);
  }
  return tokens;
}

/// Takes tokens from the front. Past the end there are only empty ones.
struct Reader {
  Tokens rest;

  std::string_view peek() const { return rest.empty() ? "" : rest.front(); }
  Tokens take(std::size_t count) {
    const Tokens taken = rest.first(std::min(count, rest.size()));
    rest = rest.subspan(taken.size());
    return taken;
  }
  std::string_view next() { return rest.empty() ? "" : take(1).front(); }
  bool skip(std::string_view token) { return peek() == token && !next().empty(); }

  /// Up to one of `marks` outside brackets. `angles` counts < and > as brackets, as in a type.
  Tokens until(std::string_view marks, bool angles = false) {
    std::size_t count = 0;
    for (int round = 0, angle = 0; count < rest.size(); ++count) {
      const char mark = rest[count].front();
      if (round == 0 && angle == 0 && marks.find(mark) != std::string_view::npos) break;
      round += (mark == '(' || mark == '{') - (mark == ')' || mark == '}');
      if (!angles || round != 0) continue;
      if (mark == '<' && count + 1 < rest.size() && rest[count + 1] == "<") {
        ++count;  // A shift.
      } else {
        angle += (mark == '<') - (mark == '>' && angle > 0);
      }
    }
    return take(count);
  }

  Tokens bracketed(std::string_view open, std::string_view close) {
    if (!skip(open)) return {};
    const Tokens inside = until(close);
    next();
    return inside;
  }

  Declaration attributes() {
    Declaration declaration;
    while (skip("@")) {
      const std::string_view name = next();
      declaration.attributes[name] = bracketed("(", ")");
    }
    return declaration;
  }

  Declaration declaration() {
    Declaration read = attributes();
    read.keyword = next();
    if (read.keyword == ";") return read;
    read.space = bracketed("<", ">");
    if (peek() != "(") read.name = next();
    if (read.keyword == "fn" || read.keyword == "struct") {
      read.type = until("{");
      const Tokens start = rest;
      bracketed("{", "}");
      read.body = start.first(start.size() - rest.size());
      return read;
    }
    if (skip(":")) read.type = until("=;");
    skip("=");
    read.value = until(";");
    next();
    return read;
  }
};

/// Of a list such as "@size(8) a: u32, b: f32".
std::vector<Declaration> typedNamesIn(Tokens list) {
  std::vector<Declaration> names;
  for (const Tokens item : splitAtCommas(list)) {
    Reader reader{item};
    Declaration& named = names.emplace_back(reader.attributes());
    named.name = reader.next();
    reader.skip(":");
    named.type = reader.rest;
  }
  return names;
}

std::vector<Declaration> parametersOf(const Declaration& function) {
  return typedNamesIn(Reader{function.type}.bracketed("(", ")"));
}

/// Adds the words of `tokens` that name neither a member nor one of the `locals`. A name after let,
/// var or const is local from the end of its statement to the end of its block.
void addFreeNames(Tokens tokens, std::vector<std::string_view> locals,
                  std::vector<std::string_view>& free) {
  std::vector<std::size_t> blocks;  // How many locals there were as each began.
  std::string_view declared;
  for (Reader reader{tokens}; !reader.rest.empty();) {
    const std::string_view word = reader.next();
    if (word == ".") {
      reader.next();
    } else if (word == "let" || word == "var" || word == "const") {
      reader.bracketed("<", ">");
      declared = reader.next();
    } else if (word == ";") {
      if (!declared.empty()) locals.push_back(std::exchange(declared, ""));
    } else if (word == "{") {
      blocks.push_back(locals.size());
    } else if (word == "}" && !blocks.empty()) {
      locals.resize(blocks.back());
      blocks.pop_back();
    } else if (std::ranges::count(locals, word) == 0) {
      free.push_back(word);
    }
  }
}

}  // namespace

std::vector<Tokens> splitAtCommas(Tokens tokens) {
  std::vector<Tokens> items;
  for (Reader reader{tokens}; !reader.rest.empty(); reader.next())
    items.push_back(reader.until(",", true));
  return items;
}

std::vector<Tokens> argumentsOf(Tokens type) {
  return type.size() > 3 ? splitAtCommas(type.subspan(2, type.size() - 3)) : std::vector<Tokens>();
}

std::vector<Declaration> membersOf(const Declaration& structure) {
  return typedNamesIn(Reader{structure.body}.bracketed("{", "}"));
}

std::string_view textOf(Tokens tokens) { return {tokens.front().begin(), tokens.back().end()}; }

Source::Source(const std::vector<std::filesystem::path>& files) {
  for (const auto& file : files) {
    filesByFirstLine_[1 + std::ranges::count(text_, '\n')] = file;
    text_ += readSource(file) + '\n';
  }
  tokens_ = tokenize(text_);
  for (Reader reader{tokens_}; !reader.rest.empty();) {
    const Tokens start = reader.rest;
    const Declaration read = reader.declaration();
    const Tokens whole = start.first(start.size() - reader.rest.size());
    if ((whole.front() == "enable" || whole.front() == "requires") && whole.back() == ";")
      directives_.push_back(whole);
    for (const auto keyword : {"var", "override", "const", "alias", "struct", "fn"}) {
      if (read.keyword == keyword && !read.name.empty()) declarations_.push_back(read);
    }
  }
}

std::string Source::edited(std::initializer_list<Edits> lists) const {
  Edits edits;
  for (const Edits& list : lists) edits.insert(edits.end(), list.begin(), list.end());
  // From the back, so that earlier parts stay where they are.
  std::ranges::stable_sort(edits, std::greater(),
                           [](const Edit& edit) { return edit.part.data(); });
  std::string text = text_;
  for (const auto& [part, replacement] : edits)
    text.replace(part.data() - text_.data(), part.size(), replacement);
  return text;
}

std::string Source::where(std::size_t line) const {
  const auto& [first, file] = *std::prev(filesByFirstLine_.upper_bound(std::max(line, 1UL)));
  return file.string() + ':' + std::to_string(line - first + 1);
}

std::string Source::where(std::string_view token) const {
  return where(1 + std::count(text_.data(), &token.front(), '\n'));
}

const Declaration* Source::find(std::string_view name) const {
  const auto found = std::ranges::find(declarations_, name, &Declaration::name);
  return found == declarations_.end() ? nullptr : &*found;
}

const Declaration& Source::entry(const std::string& name) const {
  std::vector<std::string> names;
  for (const Declaration& declared : declarations_) {
    if (declared.attributes.contains("compute")) names.emplace_back(declared.name);
  }
  if (names.empty())
    throw InputError(filesByFirstLine_.rbegin()->second.string() + " has no compute entry point");
  const std::string chosen = !name.empty() ? name : names.size() == 1 ? names[0] : "main";
  return *find(names[indexOfName("@compute function", chosen, names)]);
}

std::map<std::string, std::string_view> Source::builtInsOf(const Declaration& entry) const {
  std::map<std::string, std::string_view> builtIns;
  const auto add = [&](const std::string& prefix, const Declaration& input) {
    if (!input.attributes.contains("builtin")) return;
    builtIns[prefix + std::string(input.name)] = input.attributes.at("builtin").front();
  };
  for (const Declaration& parameter : parametersOf(entry)) {
    add("", parameter);
    const Declaration* type = find(parameter.type.front());
    while (type && type->keyword == "alias") type = find(type->value.front());
    for (const Declaration& member : type ? membersOf(*type) : std::vector<Declaration>())
      add(std::string(parameter.name) + '.', member);
  }
  return builtIns;
}

bool Source::mentions(std::string_view word) const {
  return std::ranges::count(tokens_, word) != 0;
}

std::optional<std::size_t> Source::integer(Tokens expression, int depth) const {
  if (expression.size() == 4 && (expression[0] == "u32" || expression[0] == "i32"))
    return integer(expression.subspan(2, 1), depth);
  if (expression.size() != 1 || depth > mostDepth) return std::nullopt;
  std::string_view text = expression.front();
  if (const Declaration* constant = find(text))
    return constant->keyword == "const" ? integer(constant->value, depth + 1) : std::nullopt;
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (hexadecimal) text.remove_prefix(2);
  std::size_t value = 0;
  const auto read = std::from_chars(text.begin(), text.end(), value, hexadecimal ? 16 : 10);
  return read.ec == std::errc() ? std::optional(value) : std::nullopt;
}

std::set<std::string_view> Source::usedBy(const Declaration& entry) const {
  std::set<std::string_view> used{entry.name};
  for (std::vector pending{&entry}; !pending.empty();) {
    const Declaration& user = *pending.back();
    pending.pop_back();
    std::vector<std::string_view> names, parameters;
    if (user.keyword == "fn") {
      for (const Declaration& parameter : parametersOf(user)) parameters.push_back(parameter.name);
      addFreeNames(user.body, parameters, names);
      for (const auto& [name, arguments] : user.attributes) addFreeNames(arguments, {}, names);
    } else {
      for (const Tokens part : {user.type, user.value}) addFreeNames(part, {}, names);
    }
    for (const std::string_view name : names) {
      const Declaration* other = find(name);
      if (other && used.insert(other->name).second) pending.push_back(other);
    }
  }
  return used;
}

}  // namespace ulpine::wgsl
