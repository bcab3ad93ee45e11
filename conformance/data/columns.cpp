#include "conformance/data/columns.h"

#include <algorithm>
#include <map>

namespace ulpine {
namespace {

using Row = std::vector<std::string>;

/// In characters of UTF-8.
std::size_t widthOf(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string aligned(const std::vector<Row>& rows) {
  std::map<std::size_t, std::size_t> widths;
  for (const Row& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], widthOf(row[c]));
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      text += row[c] + std::string(widths[c] - widthOf(row[c]) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace ulpine
