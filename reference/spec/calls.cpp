#include "reference/spec/calls.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <istream>
#include <map>
#include <ostream>
#include <span>
#include <tuple>
#include <type_traits>

#include "reference/spec/attention.h"
#include "reference/spec/cache.h"
#include "reference/spec/elementary.h"
#include "reference/spec/linear.h"
#include "reference/spec/model.h"
#include "reference/spec/rows.h"
#include "reference/spec/sampling.h"

namespace ulpine::reference {
namespace {

using Words = std::vector<Index>;
using Texts = std::span<const std::string_view>;

/// The start of `text`, safe to print.
std::string quoted(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown(text.substr(0, longest));
  std::replace_if(
      shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return "'" + shown + (text.size() > longest ? "...'" : "'");
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0, end = 0; end < text.size() || parts.empty(); start = end + 1) {
    end = std::min(text.find_first_of(separators, start), text.size());
    parts.push_back(text.substr(start, end - start));
  }
  return parts;
}

[[noreturn]] void refuseArgument(std::size_t position, const std::string& cause) {
  throw std::invalid_argument("argument " + std::to_string(position + 1) + ": " + cause);
}

Words parseWords(Texts arguments, std::size_t position) {
  Words words;
  if (arguments[position] == "-") return words;
  for (const std::string_view text : split(arguments[position], ",")) {
    const char* end = text.data() + text.size();
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its end is given
    const auto [stop, error] = std::from_chars(text.data(), end, words.emplace_back(), 16);
    if (error != std::errc() || stop != end) {
      refuseArgument(position, quoted(text) + " is not a 64-bit hexadecimal word");
    }
  }
  return words;
}

template <class T>
T decode(Texts arguments, std::size_t position) {
  const Words words = parseWords(arguments, position);
  if constexpr (std::is_arithmetic_v<T>) {
    if (words.size() != 1) {
      refuseArgument(position, "takes one word, not " + std::to_string(words.size()));
    }
    return std::bit_cast<T>(words[0]);
  } else {
    T values;
    for (const Index word : words) values.push_back(std::bit_cast<typename T::value_type>(word));
    return values;
  }
}

/// Lean's `toBits`, which shows every NaN as the same one.
Index toBits(double x) { return std::isnan(x) ? 0x7ff8000000000000 : std::bit_cast<Index>(x); }

Words encode(double x) { return {toBits(x)}; }
Words encode(std::pair<Index, Index> pair) { return {pair.first, pair.second}; }
Words encode(const Array& xs) {
  Words words(xs.size());
  std::transform(xs.begin(), xs.end(), words.begin(), toBits);
  return words;
}

template <class Result, class... Parameters>
Words invoke(Result (*function)(Parameters...), Texts arguments) {
  if (arguments.size() != sizeof...(Parameters)) {
    throw std::invalid_argument("wrong number of arguments: " + std::to_string(arguments.size()) +
                                " given, " + std::to_string(sizeof...(Parameters)) + " expected");
  }
  return [&]<std::size_t... Position>(std::index_sequence<Position...>) {
    // Braces evaluate from left to right, so the first bad argument is the one named.
    const std::tuple<std::decay_t<Parameters>...> values{
        decode<std::decay_t<Parameters>>(arguments, Position)...};
    return encode(std::apply(function, values));
  }
  (std::index_sequence_for<Parameters...>());
}

#define NAMED(function)                                                    \
  {                                                                        \
#function, [](Texts arguments) { return invoke(function, arguments); } \
  }

const std::map<std::string_view, Words (*)(Texts)>& functions() {
  // clang-format off
  static const std::map<std::string_view, Words (*)(Texts)> byName{
      NAMED(exp), NAMED(tanh), NAMED(gelu), NAMED(geluArray),
      NAMED(dot), NAMED(add), NAMED(matVec), NAMED(matVec2), NAMED(matMul), NAMED(matMulT),
      NAMED(linear),
      NAMED(layerNorm), NAMED(rowMeans), NAMED(rowInvStd), NAMED(normalizeRows),
      NAMED(layerNormRows), NAMED(softmax), NAMED(headMax), NAMED(headSumExp), NAMED(softmaxApply),
      NAMED(stepSoftmax),
      NAMED(maskedScores), NAMED(rowMax), NAMED(rowSumExp), NAMED(softmaxRows), NAMED(causalMatMul),
      NAMED(attention),
      NAMED(mlp), NAMED(block), NAMED(embed), NAMED(forward),
      NAMED(embedBlock), NAMED(firstRow), NAMED(lastHidden), NAMED(stepScores), NAMED(stepMix),
      NAMED(writeBlock), NAMED(appendBlock), NAMED(layerStep), NAMED(step), NAMED(scores),
      NAMED(splitMix), NAMED(unitFloat), NAMED(negInfs), NAMED(insertTop), NAMED(topKBuffer),
      NAMED(sampleFrom), NAMED(sampleTopK)};
  // clang-format on
  return byName;
}

std::string show(const Words& words) {
  if (words.empty()) return "-";
  std::string text;
  for (const Index word : words) {
    if (!text.empty()) text += ',';
    char digits[16];
    text.append(digits, std::to_chars(digits, std::end(digits), word, 16).ptr);
  }
  return text;
}

/// `std::getline`, except that it gives up on what can be no call.
bool readLine(std::istream& from, std::string& line) {
  constexpr std::size_t longest = 1 << 30;  // GPT-2's largest matrix is written in 656 MB.
  line.clear();
  if (!std::istream::sentry(from, /*noskipws=*/true)) return false;
  for (int next; (next = from.rdbuf()->sbumpc()) != '\n'; line += char(next)) {
    if (next == std::istream::traits_type::eof()) return !line.empty();
    if (next == '\0') throw std::invalid_argument("it holds a zero byte: is it saved as UTF-16?");
    if (line.size() == longest) throw std::invalid_argument("it is past the limit of 2^30 bytes");
  }
  return true;
}

}  // namespace

std::string answerCall(std::string_view call, Index mostSteps) {
  std::vector<std::string_view> fields = split(call, " \t\r");
  std::erase(fields, "");
  const std::string_view name = fields.empty() ? "" : fields[0];
  const auto function = functions().find(name);
  if (function == functions().end())
    throw std::invalid_argument("unknown function " + quoted(name));
  try {
    const StepLimit limit(mostSteps);
    return show(function->second(Texts(fields).subspan(1)));
  } catch (const std::length_error&) {
    throw std::invalid_argument(std::string(name) + ": these sizes need more than the " +
                                std::to_string(mostSteps) + " loop steps that a call may take");
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(std::string(name) + ": " + error.what());
  }
}

std::optional<std::size_t> answerCalls(std::istream& calls, std::ostream& answers,
                                       Index mostSteps) {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  std::string line;
  for (std::size_t number = 1; answers; ++number) {
    try {
      if (!readLine(calls, line)) break;
      if (number == 1 && line.starts_with(byteOrderMark)) line.erase(0, byteOrderMark.size());
      if (line.find_first_not_of(" \t\r") == std::string::npos) {
        if (char more = 0; calls >> more) return number;
        break;
      }
      answers << answerCall(line, mostSteps) << '\n';
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument("line " + std::to_string(number) + ": " + error.what());
    }
  }
  return std::nullopt;
}

}  // namespace ulpine::reference
