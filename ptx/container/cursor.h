#pragma once

#include <string>

#include "ptx/container/bytes.h"
#include "support/diagnostics.h"

namespace ocelot::ptx::container {

// Reads DWARF's encodings in turn. `what` has static storage, and names the bytes for an error.
class Cursor {
 public:
  Cursor(Bytes bytes, std::uint64_t at, std::string_view what)
      : bytes_(bytes), at_(at), what_(what) {}

  std::uint64_t at() const { return at_; }
  bool atEnd() const { return at_ >= bytes_.size(); }

  template <typename T>
  T fixed() {
    at_ += sizeof(T);
    return bytes_.read<T>(at_ - sizeof(T), what_);
  }

  // LEB128.
  std::uint64_t number(bool isSigned = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
      const auto byte = fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      shift += 7;
      if (byte & 0x80) continue;
      return isSigned && (byte & 0x40) && shift < 64 ? value | ~std::uint64_t{0} << shift : value;
    }
    throw Error("corrupt: a number in " + std::string(what_) + " has no end");
  }

  std::string_view text() {
    const std::uint64_t begin = at_;
    while (fixed<char>() != '\0') {
    }
    return bytes_.view().substr(begin, at_ - 1 - begin);
  }

  std::string_view bytes(std::uint64_t size) {
    const std::string_view taken = bytes_.slice(at_, size, what_).view();
    at_ += size;
    return taken;
  }

  // A cursor over the next bytes, which this one skips.
  Cursor take(std::uint64_t size) {
    bytes(size);
    return {bytes_.slice(0, at_, what_), at_ - size, what_};
  }

 private:
  Bytes bytes_;
  std::uint64_t at_;
  std::string_view what_;
};

}  // namespace ocelot::ptx::container
