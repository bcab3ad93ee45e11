// From text to trees. Names are not looked up here.
#pragma once

#include <optional>

#include "conformance/graph/syntax.h"

namespace ulpine {

inline constexpr std::size_t maxFormulaBytes = 1 << 20;
/// Of a tree. Each operator of a chain such as a + b + c adds a level.
inline constexpr int maxNesting = 200;

/// Each method throws InputError, with the line and the column.
class Parser {
 public:
  /// `text` outlives the parser.
  explicit Parser(const Text& text);

  Syntax expression();
  /// An expression with no comparison or anything looser at its top.
  Syntax arithmetic();
  /// After `for`: "a, b < n, lo <= j < hi".
  std::vector<Binder> binders();
  /// `what` is for the complaint: "a size".
  std::string name(const std::string& what);

  /// Takes the token if it comes next.
  bool take(std::string_view token);
  void expect(std::string_view token);
  void expectEnd() const;
  bool atEnd() const { return token_.empty(); }
  bool atName() const;
  /// Whether the next token is the first on its line.
  bool atLineStart() const { return place_.line != previousLine_; }
  Place place() const { return place_; }
  /// Of the next token: "expected `wanted`, not …".
  [[noreturn]] void refuse(const std::string& wanted) const;

 private:
  void advance();
  std::optional<Operator> infix() const;
  Syntax operation(int precedence);
  Syntax operand();
  Syntax number();
  Binder binder();
  Syntax checked(Syntax tree) const;

  const Text& text_;
  std::string_view rest_, token_;
  Place place_, after_;
  int previousLine_ = 0, depth_ = 0;
};

}  // namespace ulpine
