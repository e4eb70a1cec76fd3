#include "ptx/syntax/debug_strings.h"

#include "ptx/syntax/constant.h"

namespace ocelot::ptx::syntax {

void DebugStrings::append(Scanner& scanner) {
  scanner.expect('{');
  while (!scanner.accept('}')) {
    if (scanner.acceptDotted("b8")) {
      do {
        bytes_ += static_cast<char>(parseInteger(scanner, "a byte"));
      } while (scanner.accept(','));
    } else {
      labels_[scanner.expectName("a label or .b8")] = bytes_.size();
      scanner.expect(':');
    }
  }
}

std::string_view DebugStrings::at(std::string_view label, std::uint64_t offset) const {
  const auto found = labels_.find(label);
  if (found == labels_.end() || offset >= bytes_.size() - found->second) return {};
  return bytes_.c_str() + found->second + offset;
}

}  // namespace ocelot::ptx::syntax
