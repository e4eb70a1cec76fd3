#include "executive/emulated/machine/code.h"

#include <fmt/core.h>

#include "ptx/printer.h"

namespace ocelot::emulated {

std::string_view Origin::function() const { return source_.declaration().name; }

std::string_view Origin::opcode() const { return ptx::nameOf(instruction().opcode); }

std::string Origin::text() const { return ptx::print(instruction(), source_.body); }

std::vector<SourceLocation> Origin::sourceChain() const {
  return source_.module.sourceChain(source_.index, source_.body, instruction());
}

std::string Origin::describe() const {
  std::string place;
  for (const SourceLocation& location : sourceChain()) {
    place +=
        fmt::format("{}{}:{}", place.empty() ? "" : ", inlined at ", location.file, location.line);
  }
  if (place.empty())
    place = fmt::format("line {} of {}", instruction().line, source_.module.name());
  return fmt::format("`{}` in {} at {}", text(), demangle(function()), place);
}

}  // namespace ocelot::emulated
