#include "conformance/targets/adapters/manifest/expression.h"

#include <fmt/core.h>
#include <muParser.h>
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"

namespace ulpine {
namespace {

struct ValueType {
  std::string name;
  Value::Kind kind;
  std::size_t bytes;
};

const std::vector<ValueType>& valueTypes() {
  using enum Value::Kind;
  static const std::vector<ValueType> types{{"u8", unsignedInteger, 1},
                                            {"u16", unsignedInteger, 2},
                                            {"u32", unsignedInteger, 4},
                                            {"u64", unsignedInteger, 8},
                                            {"i8", signedInteger, 1},
                                            {"i16", signedInteger, 2},
                                            {"i32", signedInteger, 4},
                                            {"i64", signedInteger, 8},
                                            {"f32", floating, 4},
                                            {"f64", floating, 8},
                                            {"size_t", unsignedInteger, sizeof(std::size_t)}};
  return types;
}

/// muparser would take "cols = 4" as an assignment, whose value is true.
bool assigns(const std::string& text) {
  for (std::size_t at = text.find('='); at != std::string::npos; at = text.find('=', at + 1)) {
    const bool compares = at > 0 && std::strchr("<>!=", text[at - 1]) != nullptr;
    if (!compares && text[at + 1] != '=') return true;
  }
  return false;
}

/// muparser would take "1 <= n <= 128" as "(1 <= n) <= 128", which always holds.
bool chains(const std::string& text) {
  const auto compares = [](char c) {
    return std::string_view("<>!=").find(c) != std::string::npos;
  };
  std::vector<bool> compared{false};  // At each depth of parentheses.
  for (char previous = ' '; const char c : text) {
    if (c == '(') compared.push_back(false);
    if (c == ')' && compared.size() > 1) compared.pop_back();
    if (std::strchr("&|?:,", c) != nullptr) compared.back() = false;
    if (compares(c) && !compares(previous)) {
      if (compared.back()) return true;
      compared.back() = true;
    }
    previous = c;
  }
  return false;
}

}  // namespace

struct Expression::Compiled {
  mu::Parser parser;
  Variables slots;  // Of the names that the text uses.
};

Expression::Expression(std::string text, std::string where, const std::vector<std::string>& names)
    : text_(std::move(text)), where_(std::move(where)), compiled_(std::make_shared<Compiled>()) {
  const auto refuse = [&](const std::string& why) {
    throw InputError(fmt::format("{}: in '{:.200}': {}", where_, text_, why));
  };
  if (assigns(text_)) refuse("compare with ==, not =");
  if (chains(text_)) refuse("write a <= x && x <= b, not a <= x <= b");
  mu::Parser& parser = compiled_->parser;
  try {
    parser.DefineOprt(
        "%", +[](double a, double b) { return std::fmod(a, b); }, mu::prMUL_DIV);
    parser.DefineFun(
        "ceil", +[](double x) { return std::ceil(x); });
    parser.DefineFun(
        "floor", +[](double x) { return std::floor(x); });
    parser.SetExpr(text_);
    for (const auto& [name, address] : mu::varmap_type(parser.GetUsedVar())) {
      if (std::ranges::count(names, name) == 0) refuse(unknownName("name", name, names));
      parser.DefineVar(name, &compiled_->slots[name]);
    }
    parser.Eval();
    if (parser.GetNumResults() != 1) refuse("a comma outside a function's arguments");
  } catch (const mu::ParserError& error) {
    refuse(error.GetMsg());
  }
}

bool Expression::uses(const std::string& name) const { return compiled_->slots.contains(name); }

double Expression::evaluate(const Variables& variables) const {
  for (auto& [name, slot] : compiled_->slots) slot = variables.at(name);
  return compiled_->parser.Eval();
}

double Expression::whole(const Variables& variables, double low, double high) const {
  const double value = evaluate(variables);
  if (value == std::floor(value) && low <= value && value <= high) return value;
  std::string at;
  for (const auto& [name, slot] : compiled_->slots) at += fmt::format(" {}={}", name, slot);
  const std::string advice = low <= value && value <= high
                                 ? "which is not whole: use ceil() or floor(), or add to `requires`"
                                 : fmt::format("which is outside {} to {}", low, high);
  throw InputError(fmt::format("{}: '{}' is {}{}{}, {}", where_, text_, value,
                               at.empty() ? "" : " at", at, advice));
}

Value Value::parse(const std::string& text, const std::string& where,
                   const std::vector<std::string>& names) {
  const std::size_t space = text.find_first_of(" \t");
  std::string name = text.substr(0, space);
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto type = std::ranges::find(valueTypes(), name, &ValueType::name);
  if (space == std::string::npos) {
    throw InputError(
        fmt::format("{}: '{}' needs a type and a value, as in \"u32 cols\"", where, text));
  }
  if (type == valueTypes().end()) {
    std::vector<std::string> known;
    for (const ValueType& other : valueTypes()) known.push_back(other.name);
    throw InputError(fmt::format("{}: in '{}': {}", where, text, unknownName("type", name, known)));
  }
  return {type->kind, type->bytes, Expression(text.substr(space + 1), where, names)};
}

std::vector<std::byte> Value::evaluate(const Variables& variables) const {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t bits = 0;
  if (kind == Kind::floating) {
    const double value = expression.evaluate(variables);
    bits = bytes == 8 ? std::bit_cast<std::uint64_t>(value)
                      : std::bit_cast<std::uint32_t>(float(value));
  } else {
    const bool sign = kind == Kind::signedInteger;
    const double span = std::ldexp(1.0, std::min(int(8 * bytes) - sign, 53));
    bits = std::uint64_t(std::int64_t(expression.whole(variables, sign ? -span : 0, span - 1)));
  }
  const auto* first = reinterpret_cast<const std::byte*>(&bits);
  return {first, first + bytes};
}

std::string Value::typeName() const { return fmt::format("{}{}", "uif"[int(kind)], 8 * bytes); }

std::vector<std::size_t> offsetsOf(const std::vector<Value>& values) {
  std::vector<std::size_t> offsets{0};
  for (const Value& value : values) {
    offsets.back() = (offsets.back() + value.bytes - 1) / value.bytes * value.bytes;
    offsets.push_back(offsets.back() + value.bytes);
  }
  return offsets;
}

std::vector<std::byte> pack(const std::vector<Value>& values, const Variables& variables) {
  const auto offsets = offsetsOf(values);
  std::vector<std::byte> packed(offsets.back());
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::ranges::copy(values[i].evaluate(variables), packed.data() + offsets[i]);
  }
  return packed;
}

}  // namespace ulpine
