#include "executive/nvidia/handle_lookups.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "executive/texture/object_table.h"
#include "ptx/printer.h"
#include "support/text.h"

namespace ocelot::nvidia {
namespace {

using ptx::Opcode;

constexpr std::array kTakers{Opcode::Tex,  Opcode::Tld4,  Opcode::Txq, Opcode::Suld,
                             Opcode::Sust, Opcode::Sured, Opcode::Suq};

// The printer gives an instruction a line of its own: a tab, any guard and a space, the opcode.
bool isTaker(std::string_view line) {
  if (!line.starts_with('\t')) return false;
  line.remove_prefix(line.starts_with("\t@") ? line.find(' ') + 1 : 1);
  const std::string_view name = line.substr(0, line.find('.'));
  return std::ranges::any_of(kTakers, [&](Opcode opcode) { return nameOf(opcode) == name; });
}

std::string withLookup(std::string_view line, Address table) {
  const std::size_t begin = line.find('[') + 1, end = line.find_first_of(",]", begin);
  if (begin == 0 || end == line.npos) return std::string(line);
  return fmt::format(
      "{{ .reg .b64 {0}; mov.u64 {0}, {1}; and.b64 {0}, {0}, {2}; mad.lo.u64 {0}, {0}, 8, {3}; "
      "ld.global.u64 {0}, [{0}]; {4}{0}{5} }}",
      "%ocelot_handle", line.substr(begin, end - begin), texture::ObjectTable::kSlots - 1, table,
      line.substr(0, begin), line.substr(end));
}

}  // namespace

bool takesHandle(Opcode opcode) { return std::ranges::count(kTakers, opcode) != 0; }

std::string withHandleLookups(const ptx::Module& module, Address table) {
  const auto mayOccur = [&](Opcode opcode) {
    return contains(module.text(), fmt::format("{}.", nameOf(opcode)));
  };
  if (std::ranges::none_of(kTakers, mayOccur)) return module.text();
  std::string text;
  for (const std::string& line : splitLines(ptx::print(module))) {
    (text += isTaker(line) ? withLookup(line, table) : line) += '\n';
  }
  return text;
}

}  // namespace ocelot::nvidia
