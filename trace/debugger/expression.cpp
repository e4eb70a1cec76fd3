#include "trace/debugger/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/number_text.h"
#include "support/text.h"
#include "trace/debugger/arithmetic.h"

namespace ocelot::debugger {
namespace {

using Kind = Token::Kind;

constexpr unsigned kDeepestNesting = 200;

// From the loosest to the tightest.
constexpr std::string_view kBinaryLevels[] = {" || ", " && ",    " | ",         " ^ ",
                                              " & ",  " == != ", " < > <= >= ", " << >> ",
                                              " @ ",  " + - ",   " * / % "};
constexpr std::string_view kAssignments = " = += -= *= /= %= &= |= ^= <<= >>= ";
constexpr std::string_view kIntegerWords = " signed unsigned char short int long ";
constexpr std::string_view kIgnoredWords = " const volatile struct class union enum ";

bool isAmong(const Token& token, Kind kind, std::string_view words) {
  if (token.kind != kind) return false;
  for (std::size_t at = 0; (at = words.find(token.text, at + 1)) != words.npos;) {
    if (words[at - 1] == ' ' && words[at + token.text.size()] == ' ') return true;
  }
  return false;
}

// Evaluates as it parses. Operands that C would not evaluate are parsed for their types alone.
class Evaluator {
 public:
  Evaluator(const std::vector<Token>& tokens, const Surroundings& surroundings)
      : next_(tokens.data()), around_(surroundings), frame_(surroundings.frame) {}

  Value whole() { return finished(sequence()); }

  std::vector<Value> list() {
    std::vector<Value> values;
    while (take(",")) values.push_back(assignment());
    finished({});
    return values;
  }

  Type typeOfWhole() {
    if (const std::optional<Type> type = takeType()) return finished(Value{*type}).type;
    idle_ = true;
    keepsReferences_ = next_[0].kind != Kind::End && next_[1].kind == Kind::End;
    return whole().type;
  }

 private:
  [[noreturn]] void syntaxError() const {
    throw Error(next_->kind == Kind::End
                    ? "A syntax error in expression, at its end."
                    : fmt::format("A syntax error in expression, near `{}'.", next_->text));
  }
  Value finished(Value value) const {
    if (next_->kind != Kind::End) syntaxError();
    return value;
  }
  bool take(std::string_view text) {
    const bool found = next_->kind == Kind::Operator && next_->text == text;
    if (found) ++next_;
    return found;
  }
  void expect(std::string_view text) {
    if (!take(text)) syntaxError();
  }

  template <class Parse>
  Value idleIf(bool idle, Parse parse) {
    const bool before = std::exchange(idle_, idle_ || idle);
    Value value = parse();
    idle_ = before;
    return value;
  }

  // What is not evaluated is 1, so that nothing is read and nothing is divided by zero.
  Value operand(const Value& value) const {
    if (!idle_) return value;
    if (value.type.kind() == TypeKind::Array) return Value::at(value.type, 1, nullptr, {});
    return Value::ofBits(value.type, 1);
  }
  Value target(const Value& pointer) const {
    return Value::at(pointer.type.target(), operand(pointer).bits(), nullptr, {});
  }
  // Gives the value the launch that it is read through, and follows a reference.
  Value settled(Value value) const {
    if (frame_ != nullptr && value.home.launch == nullptr) {
      value.home.launch = frame_->launch;
      value.home.thread = frame_->thread;
    }
    if (!value.type.isReference() || keepsReferences_) return value;
    return value.available ? settled(target(value)) : Value::unavailable(value.type.target());
  }
  Value dereferenced(const Value& value) const {
    if (value.type.kind() == TypeKind::Array) return settled(value.element(0));
    if (value.type.isInteger()) return dereferenced(cast(value, integerType(4, true).pointer()));
    if (value.type.kind() != TypeKind::Pointer || value.type.target().kind() == TypeKind::Void)
      throw Error(fmt::format("Attempt to take contents of a {} value.", value.type.spelling()));
    return settled(target(value));
  }
  Value cast(const Value& value, Type type) const {
    return settled(idle_ ? Value::ofBits(type, 1) : converted(value, type));
  }
  Value combine(std::string_view operation, const Value& left, const Value& right) const {
    return settled(applyBinary(operation, operand(left), operand(right)));
  }

  Value sequence() {
    Value value = assignment();
    while (take(",")) value = assignment();
    return value;
  }

  Value assignment() {
    const Token* const first = next_;
    const Value left = conditional();
    if (!isAmong(*next_, Kind::Operator, kAssignments)) return left;
    const Token* const variable = next_ == first + 1 ? first : nullptr;
    std::string_view operation = next_++->text;
    operation.remove_suffix(1);
    const Value right = nested([&] { return assignment(); });
    return assign(left, operation.empty() ? right : combine(operation, left, right), variable);
  }

  // `token` is all of the left side, if that is one token.
  Value assign(const Value& left, const Value& right, const Token* token) {
    if (idle_) return left;
    if (token != nullptr && token->kind == Kind::Dollar && isConvenience(token->text))
      return settled(around_.memos.variables[token->text] = frozen(right));
    if (!left.available) left.read();
    if (left.home.kind == Home::Kind::None)
      throw Error("Left operand of assignment is not an lvalue.");
    if (!around_.store) throw Error("This expression may not change the program. Is == meant?");
    if (left.type.isRecord() && left.type.size() != right.type.size())
      throw Error("The two sides of the assignment differ in size.");
    Value result = left;
    result.held = converted(right, left.type).read();
    around_.store(result);
    return result;
  }

  Value conditional() {
    const Value condition = binary(0);
    if (!take("?")) return condition;
    const bool truth = isTrue(operand(condition));
    const Value first = idleIf(!truth, [&] { return nested([&] { return sequence(); }); });
    expect(":");
    const Value second = idleIf(truth, [&] { return nested([&] { return conditional(); }); });
    return truth ? first : second;
  }

  Value binary(std::size_t level) {
    if (level == std::size(kBinaryLevels)) return nested([&] { return unary(); });
    Value left = binary(level + 1);
    while (isAmong(*next_, Kind::Operator, kBinaryLevels[level])) {
      const std::string_view operation = next_++->text;
      if (operation == "&&" || operation == "||") {
        const bool decided = isTrue(operand(left)) == (operation == "||");
        const Value right = idleIf(decided, [&] { return binary(level + 1); });
        left = converted(operand(decided ? left : right), builtinType("bool"));
      } else if (operation == "@") {
        left = repeated(left, binary(level + 1));
      } else {
        left = combine(operation, left, binary(level + 1));
      }
    }
    return left;
  }

  static Value repeated(const Value& first, const Value& count) {
    if (!first.available) first.read();
    if (!first.isInMemory()) throw Error("Only values in memory can be extended with '@'.");
    if (!count.type.isInteger() || count.real() < 1) throw Error("Invalid number of repetitions.");
    return first.part(first.type.array(count.bits()), 0);
  }

  template <class Parse>
  Value nested(Parse parse) {
    if (++depth_ > kDeepestNesting) throw Error("The expression is nested too deeply.");
    Value value = parse();
    --depth_;
    return value;
  }
  Value prefixed() {
    return nested([&] { return unary(); });
  }

  Value unary() {
    if (take("*")) return dereferenced(prefixed());
    if (take("&")) {
      const Value value = prefixed();
      return settled(idle_ ? Value::ofBits(value.type.pointer(), 1) : addressOf(value));
    }
    if (isAmong(*next_, Kind::Operator, " - + ! ~ ")) {
      const std::string_view operation = next_++->text;
      return applyUnary(operation, operand(prefixed()));
    }
    if (isAmong(*next_, Kind::Operator, " ++ -- ")) {
      const Token* const operation = next_++;
      const Value value = prefixed();
      return increment(value, *operation, next_ == operation + 2 ? operation + 1 : nullptr);
    }
    if (isAmong(*next_, Kind::Name, " sizeof ")) {
      ++next_;
      std::optional<Type> type = takeTypeInParentheses();
      if (!type) type = idleIf(true, [&] { return prefixed(); }).type;
      return Value::ofBits(integerType(8, false), type->size());
    }
    if (const std::optional<Type> type = takeTypeInParentheses()) return cast(prefixed(), *type);
    return postfix();
  }

  Value increment(const Value& value, const Token& operation, const Token* token) {
    return assign(value, combine(operation.text.substr(1), value, Value::ofInt(1)), token);
  }

  Value postfix() {
    const Token* const first = next_;
    Value value = settled(primary());
    while (true) {
      if (take("[")) {
        value = subscripted(value, sequence());
        expect("]");
      } else if (take(".") || take("->")) {
        value = member(value);
      } else if (isAmong(*next_, Kind::Operator, " ++ -- ")) {
        const Value before = frozen(operand(value));
        increment(value, *next_, next_ == first + 1 ? first : nullptr);
        ++next_;
        value = settled(before);
      } else {
        return value;
      }
    }
  }

  Value subscripted(const Value& base, const Value& index) const {
    if (!index.type.isInteger()) throw Error("A subscript must be an integer.");
    if (base.type.kind() == TypeKind::Array) return settled(base.element(idle_ ? 0 : index.bits()));
    if (base.type.kind() != TypeKind::Pointer)
      throw Error(fmt::format("Cannot subscript something of type {}.", base.type.spelling()));
    return dereferenced(combine("+", base, index));
  }

  // As in gdb, . and -> stand for each other.
  Value member(const Value& value) {
    if (next_->kind != Kind::Name) syntaxError();
    const std::string& name = next_++->text;
    Value record = value.type.isRecord() || value.type.isNumber() ? value : dereferenced(value);
    if (!record.type.isRecord())
      throw Error(fmt::format("A value of type {} has no members.", value.type.spelling()));
    record.available = record.available && !idle_;
    const std::optional<Value> found = record.findMember(name);
    if (!found) throw Error(fmt::format("There is no member named {}.", name));
    return settled(*found);
  }

  Value primary() {
    if (take("(")) {
      const Value value = sequence();
      expect(")");
      return value;
    }
    const bool isRegister = take("%");
    if (isRegister ? next_->kind != Kind::Name : next_->kind >= Kind::Operator) syntaxError();
    const Token& token = *next_++;
    if (isRegister) return registerNamed(token.text);
    switch (token.kind) {
      case Kind::Number: return parseNumber(token.text);
      case Kind::Character: return Value::ofBits(builtinType("char"), token.text[0]);
      case Kind::Dollar: return dollar(token.text);
      default: return take("(") ? call(token.text) : variable(token.text);
    }
  }

  Value variable(const std::string& name) const {
    if (name == "true" || name == "false")
      return Value::ofBits(builtinType("bool"), name == "true" ? 1 : 0);
    if (name == "nullptr" || name == "NULL") return Value::ofBits(Type().pointer(), 0);
    if (frame_ == nullptr)
      throw Error(fmt::format("No symbol \"{}\": no kernel is stopped.", printable(name)));
    if (std::optional<Value> value = frame_->find(name)) return *value;
    const bool hasVariables = frame_->function->module().types().hasSourceTypes();
    throw Error(fmt::format("No symbol \"{}\" in current context.{}", printable(name),
                            hasVariables ? "" : " Only code that is built with -G has variables."));
  }

  // Conditions need a few tests that C has no operators for.
  Value call(const std::string& name) {
    if (!contains(" isnan isinf isfinite abs fabs fabsf ", ' ' + name + ' '))
      throw Error(
          fmt::format("Cannot call {}: the debugger runs no device code.", printable(name)));
    const Value argument = operand(assignment());
    expect(")");
    const double number = applyUnary("+", argument).real();
    if (!name.starts_with("is")) return applyUnary(number < 0 ? "-" : "+", argument);
    const bool truth = name == "isnan"   ? std::isnan(number)
                       : name == "isinf" ? std::isinf(number)
                                         : std::isfinite(number);
    return Value::ofBits(builtinType("bool"), truth ? 1 : 0);
  }

  Value registerNamed(const std::string& name) const {
    if (frame_ == nullptr) throw Error("No registers: no kernel is stopped.");
    if (std::optional<Value> value = frame_->findRegister(name)) return *value;
    throw Error(fmt::format("The function uses no register %{}.", name));
  }

  bool isConvenience(const std::string& name) const {
    return !name.empty() && name[0] != '$' && !numberIn<std::size_t>(name) &&
           (frame_ == nullptr || !frame_->findRegister(name));
  }

  Value dollar(const std::string& name) const {
    const std::vector<Value>& history = around_.memos.history;
    if (isConvenience(name)) {
      const auto found = around_.memos.variables.find(name);
      return found != around_.memos.variables.end() ? found->second : Value{};
    }
    std::optional<std::size_t> number = name.empty() ? history.size() : numberIn<std::size_t>(name);
    if (name.starts_with('$'))
      number = history.size() - numberIn<std::size_t>(name.substr(1)).value_or(1);
    if (!number) return registerNamed(name);
    if (*number - 1 >= history.size()) throw Error("The history has no such value.");
    return history[*number - 1];
  }

  std::optional<Type> takeTypeInParentheses() {
    const Token* const start = next_;
    const std::optional<Type> type = take("(") ? takeType() : std::nullopt;
    if (type && take(")")) return type;
    next_ = start;
    return std::nullopt;
  }

  std::optional<Type> takeType() {
    const Token* const start = next_;
    const auto skipWords = [&] {
      while (isAmong(*next_, Kind::Name, kIgnoredWords)) ++next_;
    };
    skipWords();
    std::optional<Type> type =
        isAmong(*next_, Kind::Name, kIntegerWords) ? takeIntegerType() : takeNamedType();
    if (!type) next_ = start;
    for (unsigned depth = 0; type && depth < kDeepestNesting && (skipWords(), take("*")); ++depth)
      type = type->pointer();
    if (type && next_[0].text == "(" && next_[1].text == "*" && next_[2].text == ")") {
      next_ += 3;
      return takeBounds(*type, 0).pointer();
    }
    return type ? std::optional(takeBounds(*type, 0)) : std::nullopt;
  }

  Type takeBounds(Type element, unsigned depth) {
    if (depth == kDeepestNesting || !take("[")) return element;
    if (next_->kind != Kind::Number) syntaxError();
    const std::uint64_t count = parseNumber(next_++->text).bits();
    expect("]");
    return takeBounds(element, depth + 1).array(count);
  }

  Type takeIntegerType() {
    std::uint64_t size = 4;
    bool isSigned = true;
    for (; isAmong(*next_, Kind::Name, kIntegerWords); ++next_) {
      const std::string& word = next_->text;
      size = word == "char" ? 1 : word == "short" ? 2 : word == "long" ? 8 : size;
      isSigned = isSigned && word != "unsigned";
    }
    return integerType(size, isSigned);
  }

  std::optional<Type> takeNamedType() {
    if (next_->kind != Kind::Name) return std::nullopt;
    std::optional<Type> type = findBuiltinType(next_->text);
    if (!type && frame_ != nullptr && !frame_->find(next_->text))
      type = frame_->function->module().types().named(next_->text);
    if (type) ++next_;
    return type;
  }

  const Token* next_;
  const Surroundings& around_;
  const Frame* const frame_;
  bool idle_ = false, keepsReferences_ = false;
  unsigned depth_ = 0;
};

}  // namespace

Value Expression::evaluate(const Surroundings& surroundings) const {
  return Evaluator(tokens_, surroundings).whole();
}

std::vector<Value> Expression::evaluateList(const Surroundings& surroundings) const {
  return Evaluator(tokens_, surroundings).list();
}

Type Expression::type(const Surroundings& surroundings) const {
  return Evaluator(tokens_, surroundings).typeOfWhole();
}

Value frozen(Value value) {
  try {
    if (value.type.kind() != TypeKind::Void) value.held = value.read();
  } catch (const Error&) {
    // It fails again, with the same words, when it is used.
  }
  if (!value.isInMemory()) value.home = {};
  value.home.launch = nullptr;
  return value;
}

}  // namespace ocelot::debugger
