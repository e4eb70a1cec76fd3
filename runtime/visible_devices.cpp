#include "runtime/visible_devices.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>

#include "support/text.h"

namespace ocelot::runtime {
namespace {

constexpr std::string_view kUuidPrefix = "GPU-";

// The digits may be any beginning that fits one device alone.
std::optional<unsigned> slotByUuid(std::string digits, unsigned slots) {
  std::erase(digits, '-');
  std::vector<unsigned> matches;
  for (unsigned slot = 0; slot < slots; ++slot) {
    std::string text;
    for (const char byte : uuidOf(slot).bytes) {
      text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    }
    if (!digits.empty() && text.starts_with(digits)) matches.push_back(slot);
  }
  return matches.size() == 1 ? std::optional(matches.front()) : std::nullopt;
}

std::optional<unsigned> slotOf(const std::string& entry, unsigned slots) {
  if (entry.starts_with(kUuidPrefix)) {
    return slotByUuid(lowerCase(trimmed(entry.substr(kUuidPrefix.size()))), slots);
  }
  char* end = nullptr;
  const unsigned long slot = std::strtoul(entry.c_str(), &end, 10);
  return end != entry.c_str() && slot < slots ? std::optional<unsigned>(slot) : std::nullopt;
}

}  // namespace

// The number comes first, so that a short beginning tells devices apart.
CUuuid uuidOf(unsigned slot) {
  return {{static_cast<char>(slot), '-', 'O', 'c', 'e', 'l', 'o', 't', '-', 'd', 'e', 'v', 'i', 'c',
           'e', '-'}};
}

std::vector<unsigned> visibleSlots(std::string_view list, unsigned slots) {
  std::vector<unsigned> visible;
  while (!list.empty()) {
    const std::string entry(list.substr(0, list.find(',')));
    list.remove_prefix(std::min(list.size(), entry.size() + 1));
    const std::optional<unsigned> slot = slotOf(entry, slots);
    if (!slot) break;
    if (std::ranges::count(visible, *slot) != 0) {
      fail(CUDA_ERROR_INVALID_DEVICE, "CUDA_VISIBLE_DEVICES names a device twice");
    }
    visible.push_back(*slot);
  }
  return visible;
}

}  // namespace ocelot::runtime
