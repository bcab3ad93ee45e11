// A manifest's arithmetic over an op's sizes and scalars.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "conformance/graph/syntax.h"

namespace ulpine {

using Variables = std::map<std::string, double>;

/// Real arithmetic: `/` does not truncate. Every failure is an InputError that starts with `where`.
class Expression {
 public:
  /// `where` is "file:line". `names` are the variables that it may use.
  Expression(std::string text, std::string where, const std::vector<std::string>& names);

  const std::string& text() const { return text_; }
  const std::string& where() const { return where_; }
  bool uses(const std::string& name) const { return used_.contains(name); }

  double evaluate(const Variables& variables) const;
  /// The value, which must be a whole number in [low, high].
  double whole(const Variables& variables, double low, double high) const;

 private:
  std::string text_, where_;
  Syntax tree_;
  std::set<std::string> used_;
};

/// A typed expression, such as "u32 cols / 4".
struct Value {
  enum class Kind { unsignedInteger, signedInteger, floating };

  static Value parse(const std::string& text, const std::string& where,
                     const std::vector<std::string>& names);

  /// The value as it lies in memory.
  std::vector<std::byte> evaluate(const Variables& variables) const;
  /// "u32"
  std::string typeName() const;

  Kind kind;
  std::size_t bytes;
  Expression expression;
};

/// Where each value lies when they are laid out as a C struct; a last entry gives the end.
std::vector<std::size_t> offsetsOf(const std::vector<Value>& values);
std::vector<std::byte> pack(const std::vector<Value>& values, const Variables& variables);

}  // namespace ulpine
