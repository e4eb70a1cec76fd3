#include "executive/memory/mapping.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "support/diagnostics.h"

namespace ocelot::executive {
namespace {

constexpr std::size_t kCacheLine = 64;
// A process has only about 65,000 mappings, so small allocations come from the heap.
constexpr std::size_t kSmallestMapping = std::size_t{256} << 10;
constexpr int kReadWrite = PROT_READ | PROT_WRITE;

Mapping map(void* address, std::size_t size, int protection, int flags) {
  void* bytes = mmap(address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  return {bytes == MAP_FAILED ? nullptr : static_cast<std::byte*>(bytes), Unmap{size}};
}

}  // namespace

void Unmap::operator()(std::byte* bytes) const {
  if (mappedBytes != 0) {
    munmap(bytes, mappedBytes);
  } else {
    std::free(bytes);
  }
}

Mapping mapStorage(std::size_t size) {
  if (size < kSmallestMapping) {
    void* bytes = std::aligned_alloc(kCacheLine, alignUp(size, kCacheLine));
    if (bytes != nullptr) std::memset(bytes, 0, size);
    return Mapping(static_cast<std::byte*>(bytes));
  }
  Mapping mapping = map(nullptr, size, kReadWrite, 0);
  if (mapping) madvise(mapping.get(), size, MADV_HUGEPAGE);
  return mapping;
}

Mapping mapSparse(std::size_t size) {
  Mapping mapping = map(nullptr, size, kReadWrite, MAP_NORESERVE);
  if (!mapping) throw Error(fmt::format("cannot map {} bytes: {}", size, std::strerror(errno)));
  madvise(mapping.get(), size, MADV_NOHUGEPAGE);
  return mapping;
}

Mapping mapFixed(Address address, std::size_t size, bool accessible) {
  void* const wanted = reinterpret_cast<void*>(address);
  Mapping mapping =
      map(wanted, size, accessible ? kReadWrite : PROT_NONE, MAP_NORESERVE | MAP_FIXED_NOREPLACE);
  if (mapping.get() != wanted) {
    throw Error(fmt::format(
        "cannot reserve {} GB of addresses for device memory at {:#x} ({}); is `ulimit -v` set?",
        size >> 30, address, std::strerror(errno)));
  }
  madvise(wanted, size, MADV_DONTDUMP);
  return mapping;
}

Mapping mapTwice(const Mapping& first) {
  const std::size_t size = first.get_deleter().mappedBytes;
  void* const shared = mmap(first.get(), size, kReadWrite,
                            MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
  if (shared != MAP_FAILED) madvise(shared, size, MADV_DONTDUMP);
  void* const twin = shared != MAP_FAILED ? mremap(shared, 0, size, MREMAP_MAYMOVE) : MAP_FAILED;
  if (twin == MAP_FAILED) {
    throw Error(
        fmt::format("cannot map pinned and managed memory twice: {}", std::strerror(errno)));
  }
  return {static_cast<std::byte*>(twin), Unmap{size}};
}

void discardPages(void* begin, std::size_t size, bool shared) {
  madvise(begin, size, shared ? MADV_REMOVE : MADV_DONTNEED);
}

std::uint64_t hostMemoryBytes() {
  auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * kHostPageSize;
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::uint64_t limit = 0; std::ifstream(path) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace ocelot::executive
