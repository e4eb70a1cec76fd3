#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace ocelot::ptx::syntax {

// Quick for the names of a few characters that most of PTX consists of.
struct NameHash {
  std::size_t operator()(std::string_view name) const {
    std::uint64_t hash = name.size();
    for (std::uint64_t word = 0; name.size() >= sizeof word; name.remove_prefix(sizeof word)) {
      std::memcpy(&word, name.data(), sizeof word);
      hash = (hash ^ word ^ (hash >> 29)) * 0x9e3779b97f4a7c15;
    }
    for (const char c : name) hash = hash * 257 + static_cast<unsigned char>(c);
    return hash;
  }
};

// It does not own its keys.
template <typename Value>
using NameMap = boost::unordered_flat_map<std::string_view, Value, NameHash>;

}  // namespace ocelot::ptx::syntax
