#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace ocelot::ptx::container {

// Part of an image, read with bounds checks. `what` names the thing sought, for the error.
class Bytes {
 public:
  explicit Bytes(std::string_view contents) : contents_(contents) {}
  // For an image in the caller's memory: all that can be checked is that the memory is mapped.
  static Bytes unbounded(const void* start);

  std::string_view view() const { return contents_; }
  std::uint64_t size() const { return contents_.size(); }
  bool startsWith(std::string_view magic) const;
  Bytes slice(std::uint64_t offset, std::uint64_t size, std::string_view what) const;
  Bytes from(std::uint64_t offset) const { return Bytes(contents_.substr(offset)); }

  template <typename T>
  T read(std::uint64_t offset, std::string_view what) const {
    T value;
    std::memcpy(&value, slice(offset, sizeof value, what).contents_.data(), sizeof value);
    return value;
  }

 private:
  std::string_view contents_;
  bool bounded_ = true;
};

}  // namespace ocelot::ptx::container
