#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace ocelot::ptx::syntax {

// Hashes and compares. Most names in PTX fit in one word, and need neither a loop nor a call.
struct NameTraits {
  static constexpr std::size_t kWordBytes = 8;

  template <typename Word>
  static std::uint64_t load(const char* bytes) {
    Word word;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }

  // Differs for any two names of one length up to kWordBytes.
  static std::uint64_t pack(std::string_view name) {
    const char* const bytes = name.data();
    const std::size_t size = name.size();
    if (size >= 4) return load<std::uint32_t>(bytes) << 32 | load<std::uint32_t>(bytes + size - 4);
    if (size == 0) return 0;
    return load<std::uint8_t>(bytes) << 16 | load<std::uint8_t>(bytes + size / 2) << 8 |
           load<std::uint8_t>(bytes + size - 1);
  }

  std::size_t operator()(std::string_view name) const {
    std::uint64_t hash = name.size();
    for (; name.size() > kWordBytes; name.remove_prefix(kWordBytes)) {
      hash = (hash ^ (hash >> 29) ^ load<std::uint64_t>(name.data())) * 0x9e3779b97f4a7c15;
    }
    return hash + pack(name);
  }

  bool operator()(std::string_view a, std::string_view b) const {
    return a.size() == b.size() && (a.size() <= kWordBytes ? pack(a) == pack(b) : a == b);
  }
};

// It does not own its keys.
template <typename Value>
using NameMap = boost::unordered_flat_map<std::string_view, Value, NameTraits, NameTraits>;

}  // namespace ocelot::ptx::syntax
