// Arithmetic over an op's sizes and scalars, as manifests and conditions have it.
#pragma once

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
  /// Its variables are of the kind `size`, and go by their text.
  const Syntax& tree() const { return tree_; }
  bool uses(const std::string& name) const { return used_.contains(name); }

  double evaluate(const Variables& variables) const;
  /// The value, which must be a whole number in [low, high].
  double whole(const Variables& variables, double low, double high) const;

 private:
  std::string text_, where_;
  Syntax tree_;
  std::set<std::string> used_;
};

/// Of an expression's tree, or of any part of that.
double valueWith(const Syntax& tree, const Variables& variables);

}  // namespace ulpine
