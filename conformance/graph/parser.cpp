#include "conformance/graph/parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace ulpine {
namespace {

bool isDigit(char c) { return '0' <= c && c <= '9'; }
bool isInName(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

bool startsWithNumber(std::string_view text) {
  return !text.empty() &&
         (isDigit(text[0]) || (text.size() > 1 && text[0] == '.' && isDigit(text[1])));
}

/// Letters that follow are part of it, so that 2x is one bad number. The dots of 1..9 are not.
std::size_t lengthOfNumber(std::string_view text) {
  std::size_t at = 0;
  for (; at < text.size() && !text.substr(at).starts_with(".."); ++at) {
    const bool exponentSign = (text[at] == '-' || text[at] == '+') && (text[at - 1] | ' ') == 'e';
    if (!isInName(text[at]) && text[at] != '.' && !exponentSign) break;
  }
  return at;
}

std::size_t lengthOfToken(std::string_view text) {
  if (text.empty()) return 0;
  if (startsWithNumber(text)) return lengthOfNumber(text);
  if (isInName(text[0])) return std::ranges::find_if_not(text, isInName) - text.begin();
  for (const char* pair : {"<=", ">=", "==", "!=", "&&", "||", "+=", "..", "**"}) {
    if (text.starts_with(pair)) return 2;
  }
  const auto continues = [](char byte) { return (byte & 0xc0) == 0x80; };  // A character of UTF-8.
  return std::find_if_not(text.begin() + 1, text.end(), continues) - text.begin();
}

int heightOf(const Syntax& tree) {
  int height = 0;
  for (const Syntax& argument : tree.arguments) height = std::max(height, heightOf(argument));
  return height + 1;
}

Syntax plusOne(Syntax bound) {
  return operationSyntax(Operator::add, {std::move(bound), numberSyntax(1)});
}

}  // namespace

Parser::Parser(const Text& text) : text_(text), rest_(text.words) {
  if (text.words.size() > maxFormulaBytes)
    text.refuse({}, fmt::format("it is too long: the limit is {} bytes", maxFormulaBytes));
  advance();
  previousLine_ = 0;
}

void Parser::advance() {
  previousLine_ = place_.line;
  for (bool inComment = false; !rest_.empty(); rest_.remove_prefix(1)) {
    const char next = rest_.front();
    inComment = next != '\n' && (inComment || next == '#');
    if (!inComment && std::isspace(static_cast<unsigned char>(next)) == 0) break;
    after_ = next == '\n' ? Place{after_.line + 1, 1} : Place{after_.line, after_.column + 1};
  }
  token_ = rest_.substr(0, lengthOfToken(rest_));
  rest_.remove_prefix(token_.size());
  // The end is reported just after the last token, and not on a line below it.
  place_ = token_.empty() ? Place{place_.line, place_.column + 1} : after_;
  after_.column += int(token_.size());
}

bool Parser::take(std::string_view token) {
  if (token_ != token) return false;
  advance();
  return true;
}

void Parser::expect(std::string_view token) {
  if (!take(token)) refuse(fmt::format("'{}'", token));
}

void Parser::expectEnd() const {
  if (token_ == "=") text_.refuse(place_, "compare with ==, not =");
  if (!atEnd()) refuse("an operator, or the end");
}

void Parser::refuse(const std::string& wanted) const {
  text_.refuse(place_, atEnd() ? fmt::format("expected {}, but it ends here", wanted)
                               : fmt::format("expected {}, not '{:.40}'", wanted, token_));
}

bool Parser::atName() const {
  return !atEnd() && isInName(token_[0]) && !isDigit(token_[0]) && token_ != "for";
}

std::string Parser::name(const std::string& what) {
  if (!atName()) refuse(what);
  std::string found(token_);
  advance();
  return found;
}

std::optional<Operator> Parser::infix() const {
  if (token_ == "**") return Operator::power;
  for (int i = 0; i <= int(Operator::select); ++i) {
    const auto op = Operator(i);
    if (nameOf(op) == token_ && op != Operator::negation) return op;
  }
  return std::nullopt;
}

Syntax Parser::checked(Syntax tree) const {
  if (heightOf(tree) <= maxNesting) return tree;
  text_.refuse(place_, fmt::format("it nests over {} deep; give a part of it a name", maxNesting));
}

Syntax Parser::expression() { return operation(1); }
Syntax Parser::arithmetic() { return operation(precedenceOf(Operator::add)); }

Syntax Parser::operation(int precedence) {
  if (++depth_ > maxNesting) text_.refuse(place_, fmt::format("it nests over {} deep", maxNesting));
  Syntax left = operand();
  bool compared = false;
  for (auto op = infix(); op && precedenceOf(*op) >= precedence; op = infix()) {
    if (compared && isComparison(*op))
      text_.refuse(place_, "write a <= x && x <= b, not a <= x <= b");
    compared = isComparison(*op);
    advance();
    std::vector<Syntax> parts;
    parts.push_back(std::move(left));
    if (op == Operator::select) {
      parts.push_back(expression());
      expect(":");
    }
    const bool fromTheRight = op == Operator::select || op == Operator::power;
    parts.push_back(operation(precedenceOf(*op) + (fromTheRight ? 0 : 1)));
    left = checked(operationSyntax(*op, std::move(parts)));
  }
  --depth_;
  return left;
}

Syntax Parser::number() {
  Syntax tree{.text = std::string(token_), .place = place_};
  const char* end = tree.text.data() + tree.text.size();
  if (std::from_chars(tree.text.data(), end, tree.number) != std::from_chars_result{end, {}})
    refuse("a number such as 2, 0.5 or 1e-5");
  advance();
  return tree;
}

Syntax Parser::operand() {
  const Place start = place_;
  if (startsWithNumber(token_)) return number();
  if (take("+")) return operation(precedenceOf(Operator::negate));
  for (const Operator op : {Operator::negate, Operator::negation}) {
    if (!take(nameOf(op))) continue;
    Syntax tree{.kind = Syntax::Kind::operation, .op = op, .place = start};
    tree.arguments.push_back(operation(precedenceOf(op)));
    return tree;
  }
  if (take("(")) {
    Syntax inside = expression();
    if (token_ == "=") expectEnd();
    expect(")");
    return inside;
  }
  Syntax tree{.kind = Syntax::Kind::name, .text = name("a number, a name or '('"), .place = start};
  const bool indexed = take("[");
  if (!indexed && !take("(")) return tree;
  tree.kind = indexed ? Syntax::Kind::element : Syntax::Kind::call;
  do {
    tree.arguments.push_back(expression());
  } while (take(","));
  if (!indexed && take("for")) tree.binders = binders();
  expect(indexed ? "]" : ")");
  return tree;
}

std::vector<Binder> Parser::binders() {
  std::vector<Binder> all;
  do {
    all.push_back(binder());
  } while (take(",") || take("for"));
  return all;
}

Binder Parser::binder() {
  Binder made;
  const auto takeUpper = [&] {
    if (take("<")) return made.below.push_back(arithmetic());
    if (take("<=")) made.below.push_back(plusOne(arithmetic()));
  };
  Syntax index = arithmetic();
  if (take(">=")) {
    made.from.push_back(arithmetic());
  } else if (take(">")) {
    made.from.push_back(plusOne(arithmetic()));
  } else if (const bool strict = token_ == "<"; strict || token_ == "<=") {
    advance();
    Syntax second = arithmetic();
    takeUpper();
    if (made.below.empty()) {
      made.below.push_back(strict ? std::move(second) : plusOne(std::move(second)));
    } else {  // What came first was a lower bound.
      std::swap(index, second);
      made.from.push_back(strict ? plusOne(std::move(second)) : std::move(second));
    }
  }
  if (index.kind != Syntax::Kind::name)
    text_.refuse(index.place, "expected an index, as in `for j`, `for j < n` or `for 1 <= j < n`");
  made.name = index.text;
  made.place = index.place;
  return made;
}

}  // namespace ulpine
