#include "runtime/replay/stage.h"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "executive/memory/device_heap.h"
#include "executive/recording/texture_properties.h"
#include "executive/texture/object_table.h"
#include "ptx/limits.h"
#include "runtime/code/launch.h"
#include "runtime/machine.h"
#include "runtime/memory/transfer.h"
#include "runtime/memory/virtual_memory.h"
#include "runtime/replay/programs.h"
#include "runtime/streams/announcements.h"
#include "support/text.h"
#include "trace/checkpoint/comparison.h"

namespace ocelot::runtime {
namespace {

using checkpoint::Buffer;
using checkpoint::Unreadable;

executive::Device& device() { return machine().device(0); }

void requireRoom(const checkpoint::Checkpoint& checkpoint, std::uint64_t limit) {
  std::uint64_t left = limit;
  const auto take = [&](std::uint64_t bytes) {
    if (bytes > left) {
      throw Unreadable(
          fmt::format("it needs more than {} MB of memory; see --memory-limit", limit >> 20));
    }
    left -= bytes;
  };
  for (const Buffer& buffer : checkpoint.buffers) take(buffer.size);
  if (!checkpoint.outcome.heapCalls.empty()) take(checkpoint.setup.heapBytes);
}

bool isMapping(const Buffer& buffer) {
  return buffer.address >= executive::kMappedZone && buffer.address < executive::kHostVisibleZone;
}

}  // namespace

Stage::Props::~Props() {
  for (const std::uint64_t handle : textures) texture::objectTable().remove(handle);
  for (const auto [address, size] : mappings) {
    virtualMemory().unmap(address, size);
    virtualMemory().unreserve(address, size);
  }
  for (const Address address : allocations) machine().memory.release(address);
  device().reset();
}

Stage::Stage(const checkpoint::CheckpointFile& file, const checkpoint::ReplayOptions& options)
    : file_(file), checkpoint_(file.checkpoint()) {
  const LaunchSetup& setup = checkpoint_.setup;
  requireRoom(checkpoint_, options.memoryLimit);
  if (setup.stackBytes > ptx::kMostLocalBytes)
    throw Unreadable("its stack is larger than a GPU allows");
  executive::DeviceLimits limits;
  limits.stackBytes = setup.stackBytes;
  limits.heapBytes = std::min(setup.heapBytes, options.memoryLimit);
  limits.pendingLaunches = setup.pendingLaunches;
  device().setLimits(limits);

  loadKernel(options);
  for (const bool aliases : {false, true}) {
    for (const Buffer& buffer : checkpoint_.buffers) {
      if ((buffer.aliasOf != 0) != aliases || buffer.lifetime == Lifetime::Allocated) continue;
      place(buffer);
      restore(buffer);
    }
  }
  for (const TextureInfo& object : checkpoint_.outcome.textures) {
    if (!texture::objectTable().place(object.handle, executive::descriptorOf(object.properties))) {
      throw Unreadable("a texture has an impossible handle");
    }
    props_.textures.push_back(object.handle);
  }
}

void Stage::loadKernel(const checkpoint::ReplayOptions& options) {
  const LaunchSetup& setup = checkpoint_.setup;
  auto [function, substituted] = kernelOf(file_, options.substitutes);
  substituted_ = substituted;
  if (function->kernel().parameterBytes != setup.parameters.size()) {
    throw Error(fmt::format("the kernel takes {} of parameters, but the launch gave it {}",
                            counted(function->kernel().parameterBytes, "byte"),
                            setup.parameters.size()));
  }
  function->prepare();
  function->setAttribute(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  if (setup.dynamicSharedBytes > function->maxDynamicSharedBytes()) {
    function->setAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                           static_cast<int>(setup.dynamicSharedBytes));
  }
  CUlaunchAttribute cluster{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  cluster.value.clusterDim = {setup.cluster.x, setup.cluster.y, setup.cluster.z};
  launch_ = configureLaunch(std::move(function), {.grid = setup.grid,
                                                  .block = setup.block,
                                                  .dynamicSharedBytes = setup.dynamicSharedBytes,
                                                  .cooperative = setup.cooperative,
                                                  .attributes = {&cluster, 1}});
  launch_.launch.parameters = setup.parameters;
}

void Stage::place(const Buffer& buffer) {
  executive::DeviceMemory& memory = machine().memory;
  const auto request = [&] {
    return executive::AllocationRequest{
        .size = buffer.size, .kind = buffer.kind, .name = buffer.name, .address = buffer.address};
  };
  if (buffer.lifetime == Lifetime::FreedEarlier) {
    if (memory.place(request())) memory.release(buffer.address);
    return;
  }
  if (isMapping(buffer)) return map(buffer);
  bool placed = false;
  if (const auto variable = memory.find(buffer.address)) {
    placed = variable->address == buffer.address && variable->size == buffer.size;
  } else if (buffer.kind == AllocationKind::Heap) {
    placed = device().heap().allocateZeroed(buffer.size, device().limits().heapBytes,
                                            buffer.address) == buffer.address;
  } else if ((placed = memory.place(request()))) {
    props_.allocations.push_back(buffer.address);
  }
  if (!placed) {
    throw Unreadable("there is no room for " + checkpoint::describe(buffer, checkpoint_.setup));
  }
}

void Stage::map(const Buffer& buffer) {
  VirtualMemory& mappings = virtualMemory();
  const CUmemLocation location{CU_MEM_LOCATION_TYPE_DEVICE, 0};
  const std::shared_ptr<PhysicalMemory> physical =
      buffer.aliasOf != 0
          ? mappings.mappingAt(buffer.aliasOf).memory
          : std::make_shared<PhysicalMemory>(
                buffer.size,
                CUmemAllocationProp{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location});
  const Address address = mappings.reserve(buffer.size, 0, buffer.address);
  props_.mappings.push_back({address, buffer.size});
  if (address != buffer.address) throw Unreadable("a mapped range lies at an impossible address");
  mappings.map(address, buffer.size, physical);
  mappings.setAccess(address, buffer.size,
                     {location, buffer.readOnly ? CU_MEM_ACCESS_FLAGS_PROT_READ
                                                : CU_MEM_ACCESS_FLAGS_PROT_READWRITE});
}

void Stage::restore(const Buffer& buffer) {
  if (buffer.pieces.empty()) return;
  std::byte* const bytes = machine().memory.resolve(buffer.address, buffer.size);
  if (bytes == nullptr) throw Unreadable("a buffer lies at an impossible address");
  checkpoint::Bytes content;
  for (const checkpoint::Piece& piece : buffer.pieces) {
    file_.read(piece.before, piece.size(), content);
    const std::byte* next = content.data();
    for (const MemoryRange& range : piece.ranges) {
      std::memcpy(bytes + range.offset, std::exchange(next, next + range.size), range.size);
      // Generators must take these bytes as having a value.
      if (streamsAreWatched())
        announceDone(planarFill(buffer.address + range.offset, 0, 0, 1, range.size, 1));
    }
  }
}

}  // namespace ocelot::runtime
