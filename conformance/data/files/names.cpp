#include "conformance/data/files/names.h"

#include <fmt/format.h>
#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include "conformance/data/errors.h"

namespace ulpine {

std::size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const bool differs = std::tolower(letter) != std::tolower((unsigned char)to[j - 1]);
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + differs});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

std::optional<std::string> misspeltAs(std::string_view name,
                                      const std::vector<std::string>& known) {
  if (name.size() > 200 || std::ranges::count(known, name) != 0) return std::nullopt;
  const auto letters = [](std::string text) {
    std::erase_if(text, [](unsigned char c) { return std::isalnum(c) == 0; });
    return text;
  };
  const auto distance = [&](const std::string& other) {
    return editDistance(letters(std::string(name)), letters(other));
  };
  const std::string nearest = std::ranges::min(known, {}, distance);
  return distance(nearest) <= 2 ? std::optional(nearest) : std::nullopt;
}

std::string unknownName(std::string_view kind, std::string_view name,
                        const std::vector<std::string>& known) {
  name = name.substr(0, 200);
  std::string message = fmt::format("unknown {} '{}'", kind, name);
  if (known.empty()) return message;
  const auto distance = [&](const std::string& other) { return editDistance(name, other); };
  message += fmt::format("; the nearest is '{}'", std::ranges::min(known, {}, distance));
  if (known.size() > 1 && known.size() <= 20)
    message += fmt::format(" of: {}", fmt::join(known, ", "));
  return message;
}

std::size_t indexOfName(std::string_view kind, const std::string& name,
                        const std::vector<std::string>& known) {
  const auto found = std::ranges::find(known, name);
  if (found == known.end()) throw InputError(unknownName(kind, name, known));
  return found - known.begin();
}

}  // namespace ulpine
