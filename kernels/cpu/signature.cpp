#include "kernels/cpu/signature.h"

#include <algorithm>

#include "kernels/cpu/operands.h"

namespace ulpine::kernels::cpu {
namespace {

/// Beyond any address space, and small enough that sums and byte counts cannot wrap around.
constexpr std::uint64_t mostElements = std::uint64_t(1) << 56;

/// The non-empty pieces of `text` between any of `separators`.
std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

}  // namespace

Signature::Signature(std::string_view text) {
  const std::vector<std::string> parts = split(text, ";");
  name = parts.at(0);
  for (const std::string& operand : split(parts.at(1), " ")) {
    const std::vector<std::string> words = split(operand, "[,]");
    operands.push_back({words.at(0), {words.begin() + 1, words.end()}});
  }
  for (const std::string& size : split(parts.at(2), " ")) {
    sizeNames.push_back(size.substr(0, size.find('?')));
    mayBeZero.push_back(size.ends_with('?'));
  }
  if (parts.size() > 3) conditions = split(parts[3], " ");
}

void Signature::check(Sizes sizes) const {
  for (std::size_t i = 0; i < sizeCount(); ++i) {
    if (sizes[i] == 0 && !mayBeZero[i]) throw BadCall(sizeNames[i] + " must be at least 1");
    if (sizes[i] > mostElements) throw BadCall(sizeNames[i] + " is too large");
  }
  for (const std::string& condition : conditions) evaluate(condition, sizes);
  for (std::size_t i = 0; i < operandCount(); ++i) elementCount(i, sizes);
}

std::uint64_t Signature::elementCount(std::size_t operand, Sizes sizes) const {
  std::uint64_t count = 1;
  for (const std::string& extent : operands[operand].extents) {
    if (__builtin_mul_overflow(count, evaluate(extent, sizes), &count) || count > mostElements) {
      throw BadCall(operandName(operand) + " is too large");
    }
  }
  return count;
}

std::uint64_t Signature::evaluate(std::string_view expression, Sizes sizes) const {
  const std::size_t sign = expression.find_first_of("+/");
  if (sign == std::string_view::npos) {
    const auto size = std::find(sizeNames.begin(), sizeNames.end(), expression);
    return size != sizeNames.end() ? sizes[size - sizeNames.begin()]
                                   : std::stoull(std::string(expression));
  }
  const std::uint64_t left = evaluate(expression.substr(0, sign), sizes);
  const std::uint64_t right = evaluate(expression.substr(sign + 1), sizes);
  if (expression[sign] == '+') return left + right;
  if (left % right != 0) throw BadCall(std::string(expression) + " must be a whole number");
  return left / right;
}

}  // namespace ulpine::kernels::cpu
