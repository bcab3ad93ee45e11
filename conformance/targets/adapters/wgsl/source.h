// A shader's text and its declarations. wgpu validates but does not reflect, so they are read here.
// Of text that wgpu would refuse, they may be nonsense.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ulpine::wgsl {

/// Each is a word or one mark, and lies in the source's text.
using Tokens = std::span<const std::string_view>;

/// Something at module scope, or a struct's member.
struct Declaration {
  /// "var", "override", "const", "alias", "struct" or "fn"; empty for a member.
  std::string_view keyword;
  std::string_view name;
  /// What is inside each attribute's parentheses.
  std::map<std::string_view, Tokens> attributes;
  /// Inside the angle brackets of a `var`.
  Tokens space;
  /// After the colon, and after the equals sign. A function's parameters count as its type.
  Tokens type, value;
  /// A function's or a struct's, braces included.
  Tokens body;
};

/// How far types and constants are followed through one another, since they may form a cycle.
inline constexpr int mostDepth = 64;

/// The items of a comma-separated list.
std::vector<Tokens> splitAtCommas(Tokens tokens);
/// Those between a type's angle brackets.
std::vector<Tokens> argumentsOf(Tokens type);
std::vector<Declaration> membersOf(const Declaration& structure);
/// The tokens as they stand in the source. There is at least one.
std::string_view textOf(Tokens tokens);

/// Replaces a part of a source's text. One inside the text adds no line, so that wgpu's messages
/// still point at the user's.
struct Edit {
  std::string_view part;
  std::string text;
};
using Edits = std::vector<Edit>;

class Source {
 public:
  /// The files as one module, since WGSL has no include. Throws InputError.
  explicit Source(const std::vector<std::filesystem::path>& files);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  const std::string& text() const { return text_; }
  /// The empty part that follows the text.
  std::string_view end() const { return std::string_view(text_).substr(text_.size()); }
  /// The text after edits whose parts do not overlap.
  std::string edited(std::initializer_list<Edits> lists) const;
  /// "file:line", for a line of `text` counted from 1.
  std::string where(std::size_t line) const;
  std::string where(std::string_view token) const;

  const std::vector<Declaration>& declarations() const { return declarations_; }
  /// Each `enable` or `requires`, through its semicolon.
  const std::vector<Tokens>& directives() const { return directives_; }
  const Declaration* find(std::string_view name) const;
  /// The @compute function of this name; for "", the only one or else `main`. Throws InputError.
  const Declaration& entry(const std::string& name) const;
  /// An entry point's built-in inputs, by how it names them: "id", or "in.id" for a member.
  std::map<std::string, std::string_view> builtInsOf(const Declaration& entry) const;
  bool mentions(std::string_view word) const;
  /// The value of a literal, or of a constant that is one.
  std::optional<std::size_t> integer(Tokens expression, int depth = 0) const;
  /// The names at module scope that `entry` uses, directly or not.
  std::set<std::string_view> usedBy(const Declaration& entry) const;

 private:
  std::string text_;
  std::map<std::size_t, std::filesystem::path> filesByFirstLine_;
  std::vector<std::string_view> tokens_;
  std::vector<Declaration> declarations_;
  std::vector<Tokens> directives_;
};

}  // namespace ulpine::wgsl
