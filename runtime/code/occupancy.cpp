#include "runtime/code/occupancy.h"

#include <algorithm>

#include "executive/hardware.h"
#include "runtime/properties.h"

namespace ocelot::runtime {
namespace {

using executive::alignUp;

}  // namespace

std::uint32_t residentBlocksPerMultiprocessor(Function& function, std::uint64_t threads,
                                              std::uint64_t dynamicSharedBytes) {
  require(threads > 0);
  if (threads > function.maxThreads()) return 0;
  if (dynamicSharedBytes > function.maxDynamicSharedBytes()) return 0;
  const std::uint64_t shared = alignUp(
      std::max<std::uint64_t>(deviceSize(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK) +
                                  function.prepare().staticSharedBytes + dynamicSharedBytes,
                              1),
      executive::kSharedGranule);
  return std::min(
      {deviceSize(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
       deviceSize(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / alignUp(threads, kWarpSize),
       deviceSize(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / shared});
}

std::uint32_t residentBlocks(Function& function, std::uint64_t threads,
                             std::uint64_t dynamicSharedBytes) {
  return residentBlocksPerMultiprocessor(function, threads, dynamicSharedBytes) *
         deviceSize(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
}

std::uint64_t availableSharedBytes(Function& function, std::uint32_t blocks,
                                   std::uint64_t threads) {
  require(blocks > 0 && blocks <= residentBlocksPerMultiprocessor(function, threads, 0));
  const std::uint64_t share = deviceSize(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) /
                              blocks / executive::kSharedGranule * executive::kSharedGranule;
  // The driver's answer leaves out the reserved bytes.
  return std::min<std::uint64_t>(share - function.prepare().staticSharedBytes,
                                 function.maxDynamicSharedBytes());
}

}  // namespace ocelot::runtime
