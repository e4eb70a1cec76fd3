#include "executive/llvm/stepping/thread_copy.h"

#include <algorithm>
#include <cstring>

#include "executive/emulated/machine/access.h"

namespace ocelot::jit::stepping {
namespace {

using ptx::debug::Location;
using Kind = Location::Kind;

constexpr std::uint64_t kLargestValue = 1 << 20;  // Outside memory.

bool isInMemory(const Location& location) {
  return location.indirect || location.kind == Kind::Variable || location.kind == Kind::Symbol;
}

}  // namespace

ThreadCopy::ThreadCopy(HeldLaunch& launch, const ThreadId& thread)
    : launch_(launch), thread_(thread) {
  copyWindow(executive::kLocalWindow);
  copyWindow(executive::kParameterWindow);
  const std::uint64_t blocks = launch.info().cluster.volume();
  for (std::uint64_t tag = 0; tag <= blocks; ++tag) {
    copyWindow(executive::kSharedWindow + (tag << emulated::kSharedOffsetBits) +
               executive::kReservedSharedBytes);
  }
}

ThreadCopy::~ThreadCopy() {
  for (const Copy& copy : copies_) {
    if (std::memcmp(copy.shown, copy.original.data(), copy.original.size()) == 0) continue;
    if (!takeBack(copy)) {
      printWarning("gdb cannot change a constant or a kernel's parameter; it is as it was");
    }
  }
}

void ThreadCopy::copyWindow(Address begin) {
  auto* const shown = reinterpret_cast<std::byte*>(begin);
  std::size_t size = 0;
  for (std::size_t step = executive::kHostPageSize; step != 0;) {
    if (launch_.read(thread_, begin + size, {shown + size, step})) {
      size += step;
    } else {
      step /= 2;
    }
  }
  if (size != 0) copies_.push_back({shown, {shown, shown + size}});
}

bool ThreadCopy::takeBack(const Copy& copy) {
  const std::size_t size = copy.original.size();
  if (copy.location == nullptr) {
    // Byte by byte, since a block's shared memory is shown at two addresses.
    for (std::size_t i = 0; i < size; ++i) {
      if (copy.shown[i] != copy.original[i] &&
          !launch_.write(thread_, reinterpret_cast<Address>(copy.shown + i), {copy.shown + i, 1})) {
        return false;
      }
    }
    return true;
  }
  const Location& location = *copy.location;
  if (isInMemory(location)) {
    const auto address = reinterpret_cast<Address>(addressOf(location, copy.call));
    return launch_.write(thread_, address, {copy.shown, size});
  }
  std::uint64_t value = 0;
  std::memcpy(&value, copy.shown, std::min(size, sizeof value));
  return location.kind == Kind::Register &&
         launch_.writeRegister(thread_, copy.call, location.index, value);
}

const void* ThreadCopy::addressOf(const Location& location, unsigned call) const {
  std::optional<Address> address;
  if (location.kind == Kind::Register) {
    address = launch_.readRegister(thread_, call, location.index);
  } else if (location.kind != Kind::Constant) {
    address = location.kind == Kind::Variable ? launch_.addressOf(thread_, call, location.index)
                                              : launch_.addressOf(thread_, call, location.symbol);
    if (address) *address += location.offset;
    if (address && location.indirect &&
        !launch_.read(thread_, *address, std::as_writable_bytes(std::span(&*address, 1)))) {
      return nullptr;
    }
  }
  return reinterpret_cast<const void*>(address ? *address + location.displacement : 0);
}

bool ThreadCopy::fetch(const Location& location, unsigned call, std::span<std::byte> bytes) const {
  if (isInMemory(location)) {
    return launch_.read(thread_, reinterpret_cast<Address>(addressOf(location, call)), bytes);
  }
  if (location.kind == Kind::Constant) {
    std::copy_n(std::as_bytes(std::span(location.bytes)).begin(),
                std::min(bytes.size(), location.bytes.size()), bytes.begin());
    return true;
  }
  const std::optional<std::uint64_t> value = launch_.readRegister(thread_, call, location.index);
  if (!value || bytes.size() > sizeof *value) return false;
  std::memcpy(bytes.data(), &*value, bytes.size());
  return true;
}

const void* ThreadCopy::locate(const ptx::debug::SourceVariable& variable, std::uint64_t size,
                               unsigned call, std::uint32_t instruction,
                               std::vector<std::byte>& room) {
  std::uint64_t found = 0;
  for (const Location& location : variable.locations) {
    if (!location.range.contains(instruction)) continue;
    if (location.pieceSize == 0 && isInMemory(location)) return addressOf(location, call);
    const std::uint64_t bytes = location.pieceSize != 0 ? location.pieceSize : size;
    if (size > kLargestValue || bytes == 0 || bytes > size || location.pieceOffset > size - bytes) {
      continue;
    }
    room.resize(size);
    const std::span piece = std::span(room).subspan(location.pieceOffset, bytes);
    if (!fetch(location, call, piece)) continue;
    copies_.push_back({piece.data(), {piece.begin(), piece.end()}, &location, call});
    found += bytes;
  }
  return found != 0 ? room.data() : nullptr;
}

}  // namespace ocelot::jit::stepping
