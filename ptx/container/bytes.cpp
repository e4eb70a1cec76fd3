#include "ptx/container/bytes.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "support/diagnostics.h"

namespace ocelot::ptx::container {
namespace {

constexpr std::uint64_t kLargestImage = std::uint64_t{1} << 40;

bool isMapped(std::string_view range) {
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(range.data()) % getpagesize();
  return msync(const_cast<char*>(range.data() - lead), lead + range.size(), MS_ASYNC) == 0 ||
         errno != ENOMEM;
}

}  // namespace

Bytes Bytes::unbounded(const void* start) {
  Bytes bytes({static_cast<const char*>(start), kLargestImage});
  bytes.bounded_ = false;
  return bytes;
}

bool Bytes::startsWith(std::string_view magic) const {
  // Unlike memcmp, this reads no further than the NUL that ends a short text.
  return size() >= magic.size() && std::strncmp(contents_.data(), magic.data(), magic.size()) == 0;
}

Bytes Bytes::slice(std::uint64_t offset, std::uint64_t size, std::string_view what) const {
  const bool inside = offset <= this->size() && size <= this->size() - offset;
  if (!inside || (!bounded_ && !isMapped(contents_.substr(offset, size)))) {
    throw Error(fmt::format("truncated or corrupt: {} ({} bytes at offset {}) lies past the end",
                            what, size, offset));
  }
  return Bytes(contents_.substr(offset, size));
}

}  // namespace ocelot::ptx::container
