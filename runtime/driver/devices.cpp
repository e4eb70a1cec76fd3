// Questions about the devices.
#include <cstdio>
#include <string_view>

#include "runtime/call.h"
#include "runtime/machine.h"
#include "runtime/properties.h"

using namespace ocelot::runtime;

namespace {

void storeTruncated(char* to, int capacity, std::string_view text) {
  require(to != nullptr && capacity > 0);
  to[text.copy(to, capacity - 1)] = '\0';
}

unsigned busOf(unsigned device) { return deviceAttribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device); }

void requirePair(CUdevice device, CUdevice peer) {
  require(requireDevice(device) != requireDevice(peer), CUDA_ERROR_INVALID_DEVICE);
}

// What a device can do atomically in its own memory.
unsigned atomicCapabilities(CUatomicOperation operation) {
  constexpr unsigned kNarrow = CU_ATOMIC_CAPABILITY_UNSIGNED | CU_ATOMIC_CAPABILITY_SCALAR_32;
  constexpr unsigned kWords =
      kNarrow | CU_ATOMIC_CAPABILITY_SIGNED | CU_ATOMIC_CAPABILITY_SCALAR_64;
  const bool newest = computeCapability() == kNewestCapability;
  switch (operation) {
    case CU_ATOMIC_OPERATION_INTEGER_INCREMENT:
    case CU_ATOMIC_OPERATION_INTEGER_DECREMENT: return kNarrow | CU_ATOMIC_CAPABILITY_REDUCTION;
    case CU_ATOMIC_OPERATION_EXCHANGE:
    case CU_ATOMIC_OPERATION_CAS: return newest ? kWords | CU_ATOMIC_CAPABILITY_SCALAR_128 : kWords;
    case CU_ATOMIC_OPERATION_FLOAT_MIN:
    case CU_ATOMIC_OPERATION_FLOAT_MAX: return 0;
    default: return kWords | CU_ATOMIC_CAPABILITY_REDUCTION;
  }
}

void storeAtomicCapabilities(unsigned* capabilities, const CUatomicOperation* operations,
                             unsigned count, bool native) {
  require(capabilities != nullptr && count != 0);
  for (const CUatomicOperation operation : listOf(operations, count)) {
    require(static_cast<unsigned>(operation) < CU_ATOMIC_OPERATION_MAX);
    *capabilities++ = native ? atomicCapabilities(operation) : 0;
  }
}

template <class T>
void answer(T* to, CUdevice device, const std::type_identity_t<T>& value) {
  require(to != nullptr);
  requireDevice(device);
  *to = value;
}

}  // namespace

OCELOT_API CUresult cuDeviceGetCount(int* count) {
  return driverCall(__func__,
                    [&] { required(count) = static_cast<int>(machine().devices.size()); });
}

OCELOT_API CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return driverCall(__func__, [&] { answer(device, ordinal, ordinal); });
}

OCELOT_API CUresult cuDeviceGetName(char* name, int capacity, CUdevice device) {
  return driverCall(__func__,
                    [&] { storeTruncated(name, capacity, deviceName(requireDevice(device))); });
}

OCELOT_API CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return driverCall(__func__, [&] { answer(uuid, device, deviceUuid(requireDevice(device))); });
}

OCELOT_API CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  return driverCall(__func__, [&] { answer(bytes, device, machine().memory.capacity()); });
}

OCELOT_API CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  return driverCall(__func__,
                    [&] { required(value) = deviceAttribute(which, requireDevice(device)); });
}

OCELOT_API CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return driverCall(__func__, [&] {
    answer(major, device, deviceAttribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
    answer(minor, device, deviceAttribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  });
}

OCELOT_API CUresult cuDeviceGetPCIBusId(char* text, int capacity, CUdevice device) {
  return driverCall(__func__, [&] {
    requireDevice(device);
    require(text != nullptr && capacity > 0);
    require(std::snprintf(text, capacity, "0000:%02X:00.0", busOf(device)) < capacity);
  });
}

// The domain may be left out.
OCELOT_API CUresult cuDeviceGetByPCIBusId(CUdevice* device, const char* text) {
  return driverCall(__func__, [&] {
    unsigned first = 0, second = 0, third = 0;
    const int fields = std::sscanf(&required(text), "%x:%x:%x", &first, &second, &third);
    require(fields >= 2);
    const unsigned bus = fields == 3 ? second : first,
                   others = fields == 3 ? first | third : second;
    unsigned found = 0;
    while (found < machine().devices.size() && busOf(found) != bus) ++found;
    require(others == 0, CUDA_ERROR_INVALID_DEVICE);
    answer(device, static_cast<int>(found), static_cast<int>(found));
  });
}

// A device is not its own peer.
OCELOT_API CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return driverCall(__func__, [&] {
    requireDevice(peer);
    answer(can, device, device != peer ? 1 : 0);
  });
}

// Every pair is linked, with all features and the best rank.
OCELOT_API CUresult cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute which,
                                            CUdevice device, CUdevice peer) {
  return driverCall(__func__, [&] {
    require(value != nullptr);
    requirePair(device, peer);
    require(which >= CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK &&
            which <= CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED);
    *value = which != CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK &&
                     which != CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED
                 ? 1
                 : 0;
  });
}

OCELOT_API CUresult cuDeviceGetP2PAtomicCapabilities(unsigned* capabilities,
                                                     const CUatomicOperation* operations,
                                                     unsigned count, CUdevice device,
                                                     CUdevice peer) {
  return driverCall(__func__, [&] {
    requirePair(device, peer);
    storeAtomicCapabilities(capabilities, operations, count, true);
  });
}

// An H100 on PCIe has none.
OCELOT_API CUresult cuDeviceGetHostAtomicCapabilities(unsigned* capabilities,
                                                      const CUatomicOperation* operations,
                                                      unsigned count, CUdevice device) {
  return driverCall(__func__, [&] {
    requireDevice(device);
    storeAtomicCapabilities(capabilities, operations, count, false);
  });
}

OCELOT_API CUresult cuDeviceGetProperties(CUdevprop* properties, CUdevice device) {
#define GET(name) deviceAttribute(CU_DEVICE_ATTRIBUTE_##name)
  return driverCall(__func__, [&] {
    answer(properties, device,
           {GET(MAX_THREADS_PER_BLOCK),
            {GET(MAX_BLOCK_DIM_X), GET(MAX_BLOCK_DIM_Y), GET(MAX_BLOCK_DIM_Z)},
            {GET(MAX_GRID_DIM_X), GET(MAX_GRID_DIM_Y), GET(MAX_GRID_DIM_Z)},
            GET(MAX_SHARED_MEMORY_PER_BLOCK),
            GET(TOTAL_CONSTANT_MEMORY),
            GET(WARP_SIZE),
            GET(MAX_PITCH),
            GET(MAX_REGISTERS_PER_BLOCK),
            GET(CLOCK_RATE),
            GET(TEXTURE_ALIGNMENT)});
  });
#undef GET
}
