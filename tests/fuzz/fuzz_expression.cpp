// The debugger evaluates each line as an expression and as a type, or refuses it.
#include <cstdint>

#include "support/diagnostics.h"
#include "support/text.h"
#include "trace/debugger/expression.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ocelot;
  debugger::Memos memos;
  const debugger::Surroundings surroundings{nullptr, memos, [](const debugger::Value&) {}};
  for (const std::string& line : splitLines(std::string(data, data + size))) {
    try {
      const debugger::Expression expression(line);
      expression.type(surroundings);
      memos.history.push_back(debugger::frozen(expression.evaluate(surroundings)));
    } catch (const Error&) {
      // Refused.
    }
  }
  return 0;
}
