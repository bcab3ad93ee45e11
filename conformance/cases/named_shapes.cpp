#include "conformance/cases/named_shapes.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <set>

namespace ulpine {
namespace {

/// Each costs a question to the device.
constexpr std::size_t mostCombinations = 20000;

using Values = std::set<std::uint64_t>;

struct Words {
  std::set<std::string> names;
  std::vector<double> numbers;
};

Words wordsIn(const std::string& condition) {
  const auto inName = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  Words words;
  for (const char* at = condition.c_str(); *at != '\0';) {
    if (std::isdigit(static_cast<unsigned char>(*at)) != 0) {
      char* end = nullptr;
      words.numbers.push_back(std::strtod(at, &end));
      at = end;
    } else if (inName(*at)) {
      const char* const start = at;
      while (inName(*at)) ++at;
      words.names.emplace(start, at);
    } else {
      ++at;
    }
  }
  return words;
}

Values valuesNamedFor(const Size& size, const std::vector<std::string>& conditions) {
  Values values;
  for (const std::string& condition : conditions) {
    const auto [names, numbers] = wordsIn(condition);
    if (!names.contains(size.name)) continue;
    for (const double number : numbers) {
      for (const double value : {number - 1, number, number + 1}) {
        if (value == std::floor(value) && value >= double(size.least) &&
            value <= double(size.reach))
          values.insert(std::uint64_t(value));
      }
    }
  }
  return values;
}

/// Each size at its least, or at one of its `named` values.
std::vector<Sizes> combinationsOf(const Op& op, const std::vector<Values>& named) {
  std::vector<Sizes> shapes{{}};
  for (std::size_t axis = 0; axis < named.size(); ++axis) {
    Values values = named[axis];
    values.insert(op.sizes[axis].least);
    std::vector<Sizes> longer;
    for (const Sizes& shape : shapes) {
      for (const std::uint64_t value : values) {
        if (longer.size() < mostCombinations) longer.emplace_back(shape).push_back(value);
      }
    }
    shapes = std::move(longer);
  }
  for (Sizes& shape : shapes) op.reconcile(shape);
  return shapes;
}

}  // namespace

std::vector<Sizes> namedShapes(const Op& op, const std::vector<std::string>& conditions,
                               const Restriction& restriction) {
  std::vector<Values> unmet;
  unmet.reserve(op.sizes.size());
  for (const Size& size : op.sizes) unmet.push_back(valuesNamedFor(size, conditions));
  std::vector<Sizes> combinations = combinationsOf(op, unmet), shapes;
  std::ranges::stable_sort(combinations, {}, [&](const Sizes& sizes) { return op.work(sizes); });
  for (const Sizes& sizes : combinations) {
    bool novel = false;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis)
      novel = novel || unmet[axis].contains(sizes[axis]);
    if (!novel || !op.admits(sizes) || !restriction(sizes)) continue;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) unmet[axis].erase(sizes[axis]);
    shapes.push_back(sizes);
  }
  return shapes;
}

}  // namespace ulpine
