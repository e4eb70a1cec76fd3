// C expressions, with gdb's `@`, `$` and registers.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "trace/debugger/frames.h"
#include "trace/debugger/tokens.h"

namespace ocelot::debugger {

// What the user's expressions have left.
struct Memos {
  std::vector<Value> history;  // $1, $2, ...
  std::map<std::string, Value, std::less<>> variables;
};

struct Surroundings {
  const Frame* frame;  // Null if no kernel is stopped.
  Memos& memos;
  // Stores a value's bytes in its home. If this is empty, the program may not be changed.
  std::function<void(const Value&)> store;
};

// All of these throw Error.
class Expression {
 public:
  explicit Expression(std::string_view text) : tokens_(tokenize(text)) {}

  Value evaluate(const Surroundings& surroundings) const;
  // Of a text that has a comma before each expression.
  std::vector<Value> evaluateList(const Surroundings& surroundings) const;
  // The text may also be a type. Nothing is changed.
  Type type(const Surroundings& surroundings) const;

 private:
  std::vector<Token> tokens_;
};

// A copy that stays what it is, unless it is too large or cannot be read.
Value frozen(Value value);

}  // namespace ocelot::debugger
