#include "runtime/memory/transfer.h"

#include <algorithm>
#include <vector>

#include "ocelot/trace/generator.h"
#include "ocelot/trace/host_events.h"
#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/graphs/capture.h"
#include "runtime/machine.h"
#include "runtime/memory/allocations.h"
#include "runtime/streams/event.h"

namespace ocelot::runtime {
namespace {

// An asynchronous copy from pageable memory of up to this size does not wait for its stream.
constexpr std::uint64_t kMostStagedBytes = std::uint64_t{1} << 20;
constexpr Address kLowestHostAddress = 4096;

enum class Residence : std::uint8_t { Pageable, Pinned, Managed, Device };

bool onHost(Residence residence) {
  return residence == Residence::Pageable || residence == Residence::Pinned;
}

// Fails unless the whole box lies in memory of the kind that the call names.
Residence residenceOf(const Region& region, const Extent& extent) {
  if (region.place == Place::Private) return Residence::Device;
  const executive::DeviceMemory& memory = machine().memory;
  const std::uint64_t span = region.span(extent);
  const auto found = memory.find(region.address);
  if (!found) {
    require(region.place != Place::Device && !memory.isDeviceAddress(region.address));
    require(region.address >= kLowestHostAddress && region.address + span > region.address);
    return Residence::Pageable;
  }
  require(span <= found->size - (region.address - found->address) ||
          memory.resolve(region.address, span) != nullptr);
  switch (found->kind) {
    case AllocationKind::Pinned:
    case AllocationKind::Registered: return Residence::Pinned;
    case AllocationKind::Managed: return Residence::Managed;
    default: return Residence::Device;
  }
}

// The host may write to constant memory, but not to a read-only mapping.
void requireWritable(const Region& region) {
  if (region.address < executive::kMappedZone || region.address >= executive::kHostVisibleZone)
    return;
  const auto mapping = machine().memory.find(region.address);
  require(!mapping || mapping->rights.writers != 0);
}

void requireRowsFit(const Region& region, const Extent& extent) {
  require(extent.height == 1 || region.pitch >= extent.width);
}

void announce(std::uint64_t stream, const Extent& extent, const Region& destination,
              const Region* source) {
  const auto sideOf = [&](const Region& region) {
    return CopyEvent::Side{region.address, region.span(extent), region.place == Place::Device};
  };
  raise(Events::Copies, &Generator::copy,
        {thisCall().name, stream, sideOf(destination),
         source != nullptr ? std::optional(sideOf(*source)) : std::nullopt});
}

// Replaces the source by a packed copy of its bytes.
void stage(Copy& copy) {
  const Extent& extent = copy.extent;
  const std::uint64_t slice = extent.width * extent.height;
  auto bytes = std::make_shared<std::vector<std::byte>>(slice * extent.depth);
  const Address address = addressOf(bytes->data());
  Region staged{address, Place::Private, extent.width, slice, std::move(bytes)};
  perform(Copy{staged, copy.source, extent});
  copy.source = std::move(staged);
}

struct Residences {
  Residence to, from;
};

Residences check(const Copy& copy, std::uint64_t stream) {
  announce(stream, copy.extent, copy.destination, &copy.source);
  requireWritable(copy.destination);
  return {residenceOf(copy.destination, copy.extent), residenceOf(copy.source, copy.extent)};
}

Residence check(const Fill& fill, std::uint64_t stream) {
  requireRowsFit(fill.destination, fill.extent);
  require(fill.destination.address % fill.elementBytes == 0);
  require(fill.extent.height == 1 || fill.destination.pitch % fill.elementBytes == 0);
  announce(stream, fill.extent, fill.destination, nullptr);
  requireWritable(fill.destination);
  return residenceOf(fill.destination, fill.extent);
}

void order(Stream& before, Stream& after) {
  Event event(before.context().shared(), CU_EVENT_DISABLE_TIMING);
  event.record(before);
  event.holdBack(after);
}

// The contexts on other devices whose memory the copy touches.
std::vector<std::shared_ptr<Context>> peersOf(const Copy& copy, const Stream& stream) {
  std::vector<std::shared_ptr<Context>> peers;
  if (machine().devices.size() == 1) return peers;
  for (const Address address : {copy.source.address, copy.destination.address}) {
    const std::optional<Block> block = allocations().find(address);
    if (!block || block->kind != AllocationKind::Device) continue;
    std::shared_ptr<Context> owner = Context::find(block->context);
    if (owner && owner->device() != stream.context().device()) peers.push_back(std::move(owner));
  }
  return peers;
}

}  // namespace

void transfer(Copy copy, CUstream handle, CallForm form) {
  const std::shared_ptr<Stream> stream = Stream::of(handle);
  if (copy.extent.empty()) return;
  const auto [to, from] = check(copy, stream->id());
  bool waits = to != Residence::Device || from != Residence::Device;
  bool promised = true;
  if (form != CallForm::Plain && isCapturing(*stream)) {
    waits = false;
  } else if (form != CallForm::Plain) {
    waits = to == Residence::Pageable || (onHost(to) && onHost(from)) ||
            (form == CallForm::ReadDuringCall && from != Residence::Pageable);
    if (!waits && from == Residence::Pageable) {
      waits = form == CallForm::ReadInStreamOrder ||
              copy.extent.width * copy.extent.height * copy.extent.depth > kMostStagedBytes;
      promised = false;
      if (!waits) stage(copy);
    }
  }
  // A copy that names no stream takes turns with the legacy streams of its peers too.
  std::vector<std::shared_ptr<Context>> peers;
  if (form == CallForm::Plain) peers = peersOf(copy, *stream);
  for (const std::shared_ptr<Context>& peer : peers) order(*peer->legacyStream(), *stream);
  if (waits) {
    stream->run(std::move(copy), promised);
  } else {
    stream->submit(std::move(copy));
  }
  for (const std::shared_ptr<Context>& peer : peers) order(*stream, *peer->legacyStream());
}

void transfer(const Fill& fill, CUstream handle, CallForm form) {
  const std::shared_ptr<Stream> stream = Stream::of(handle);
  if (fill.extent.empty()) return;
  if (check(fill, stream->id()) != Residence::Device && form == CallForm::Plain) {
    stream->run(fill);
  } else {
    stream->submit(fill);
  }
}

void validate(const Copy& copy) {
  require(!copy.extent.empty());
  check(copy, 0);
}

void validate(const Fill& fill) {
  require(!fill.extent.empty());
  check(fill, 0);
}

Fill planarFill(Address destination, std::uint64_t pitch, std::uint32_t value,
                std::uint32_t elementBytes, std::uint64_t width, std::uint64_t height) {
  require(elementBytes == 1 || elementBytes == 2 || elementBytes == 4);
  std::uint64_t widthBytes = 0;
  require(!__builtin_mul_overflow(width, elementBytes, &widthBytes));
  value &= ~std::uint32_t{0} >> (32 - 8 * elementBytes);
  return {{destination, Place::Device, pitch}, {widthBytes, height}, value, elementBytes};
}

}  // namespace ocelot::runtime
