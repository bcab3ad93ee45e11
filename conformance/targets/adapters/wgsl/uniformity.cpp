#include "conformance/targets/adapters/wgsl/uniformity.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/data/errors.h"

namespace ulpine::wgsl {
namespace {

using Names = std::set<std::string, std::less<>>;

/// Whether `expression` holds one of the `varying` names, and calls nothing that could make it
/// uniform again.
bool varies(const Source& source, Tokens expression, const Names& varying) {
  bool found = false;
  for (std::size_t i = 0; i < expression.size(); ++i) {
    const std::string_view word = expression[i];
    const Declaration* declared = source.find(word);
    if ((declared && declared->keyword == "fn") || word.starts_with("subgroup") ||
        word == "workgroupUniformLoad" || word == "arrayLength")
      return false;
    if (i > 0 && expression[i - 1] == ".") continue;
    const std::string member =
        i + 2 < expression.size()
            ? fmt::format("{}{}{}", word, expression[i + 1], expression[i + 2])
            : "";
    found = found || varying.contains(word) || varying.contains(member);
  }
  return found;
}

/// The tokens up to the first `mark` outside braces.
Tokens before(Tokens tokens, std::string_view mark) {
  std::size_t count = 0;
  for (int depth = 0; count < tokens.size() && (depth != 0 || tokens[count] != mark); ++count)
    depth += (tokens[count] == "{") - (tokens[count] == "}");
  return tokens.first(count);
}

}  // namespace

void requireUniformBarriers(const Source& source, const Declaration& entry) {
  Names varying;
  for (const auto& [name, builtIn] : source.builtInsOf(entry)) {
    if (builtIn.starts_with("local_invocation") || builtIn.starts_with("global_invocation"))
      varying.insert(name);
  }
  int depth = 0;
  for (Tokens rest = entry.body; rest.size() > 2; rest = rest.subspan(1)) {
    depth += (rest[0] == "{" || rest[0] == "(") - (rest[0] == "}" || rest[0] == ")");
    if (depth != 1) continue;
    if (rest[0] == "let" && varies(source, before(rest.subspan(2), ";"), varying))
      varying.emplace(rest[1]);
    const Tokens condition = rest[0] == "if" ? before(rest, "{") : Tokens();
    if (!varies(source, condition, varying)) continue;
    const Tokens after = rest.subspan(condition.size() + 1), block = before(after, "}");
    for (const std::string_view word : std::ranges::count(block, "return") != 0 ? after : block) {
      if (word != "workgroupBarrier" && word != "storageBarrier" && word != "workgroupUniformLoad")
        continue;
      throw InputError(
          fmt::format("{}: the shader is not valid WGSL: {} must be in uniform control flow, but "
                      "the `if` at {} "
                      "depends on the invocation",
                      source.where(word), word, source.where(rest[0])));
    }
  }
}

}  // namespace ulpine::wgsl
