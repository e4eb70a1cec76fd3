#include "executive/memory/gdb_view.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "executive/memory/address_map.h"
#include "support/diagnostics.h"

namespace ocelot::executive {
namespace {

// Each takes three of the 65,000 mappings that a process may have.
constexpr std::size_t kMostShown = 16000;

void* pointerTo(Address address) { return reinterpret_cast<void*>(address); }

void protect(int protection) {
  mprotect(pointerTo(kArenaBase), kHostVisibleZone - kArenaBase, protection);
}

}  // namespace

bool isUnderGdb() {
  static const bool under = secure_getenv(kGdbVariable) != nullptr;
  return under;
}

GdbView::GdbView() : emptyFile_(memfd_create("unallocated device memory", MFD_CLOEXEC)) {
  if (emptyFile_ < 0) {
    throw Error(std::string("cannot show device memory to gdb: ") + std::strerror(errno));
  }
  hide(kConstantWindow, kHostVisibleZone - kConstantWindow);
}

GdbView::~GdbView() { close(emptyFile_); }

// Anonymous pages would read as zeros. Nothing can read beyond the end of a file.
void GdbView::hide(Address address, std::uint64_t size) const {
  mmap(pointerTo(address), size, PROT_NONE, MAP_SHARED | MAP_FIXED, emptyFile_,
       static_cast<off_t>(address - kArenaBase));
}

Mapping GdbView::storage(std::size_t size) const {
  if (shown_.size() >= kMostShown) return mapStorage(size);
  void* const bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return {bytes != MAP_FAILED ? static_cast<std::byte*>(bytes) : nullptr, Unmap{size}};
}

void GdbView::update(const Allocation& allocation, std::byte* bytes) {
  const Address address = allocation.address;
  if (address < kConstantWindow || address >= kHostVisibleZone) return;
  const std::size_t size = alignUp(allocation.size, kHostPageSize);
  if (shown_.erase(address) != 0) hide(address, size);
  if (allocation.freed) return;
  void* const twin = mremap(bytes, 0, size, MREMAP_MAYMOVE);
  if (twin == MAP_FAILED) return;
  mprotect(twin, size, PROT_NONE);
  if (mremap(twin, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, pointerTo(address)) != MAP_FAILED) {
    shown_.insert(address);
  } else {
    munmap(twin, size);
  }
}

GdbView::Opened::Opened() { protect(PROT_READ | PROT_WRITE); }
GdbView::Opened::~Opened() { protect(PROT_NONE); }

}  // namespace ocelot::executive
