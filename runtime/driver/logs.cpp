// The log, and notifications.
#include <cstdio>
#include <limits>
#include <utility>

#include "runtime/call.h"
#include "runtime/log.h"
#include "runtime/machine.h"
#include "runtime/object.h"

using namespace ocelot::runtime;

namespace {

// The only notification says that a budget of memory was exceeded, which only Windows sets.
struct Subscription final : Handled<Subscription, CUasyncCallbackHandle> {};

// With no iterator, from the beginning.
std::string readFrom(CUlogIterator* iterator, size_t mostBytes) {
  CUlogIterator beginning = 0;
  return readLog(iterator != nullptr ? *iterator : beginning, mostBytes);
}

}  // namespace

OCELOT_API CUresult cuLogsRegisterCallback(CUlogsCallback callback, void* argument,
                                           CUlogsCallbackHandle* handle) {
  return driverCall(__func__, [&] {
    require(callback != nullptr);
    storeIfWanted(handle, addLogListener(callback, argument));
  });
}

OCELOT_API CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
  return driverCall(__func__, [&] { removeLogListener(handle); });
}

OCELOT_API CUresult cuLogsCurrent(CUlogIterator* iterator, unsigned flags) {
  return driverCall(__func__, [&] {
    require(flags == 0);
    required(iterator) = endOfLog();
  });
}

OCELOT_API CUresult cuLogsDumpToMemory(CUlogIterator* iterator, char* buffer, size_t* size,
                                       unsigned flags) {
  return driverCall(__func__, [&] {
    require(buffer != nullptr && required(size) != 0 && flags == 0);
    const std::string text = readFrom(iterator, std::exchange(*size, 0) - 1);
    *size = text.copy(buffer, text.size());
    buffer[*size] = '\0';
  });
}

OCELOT_API CUresult cuLogsDumpToFile(CUlogIterator* iterator, const char* path, unsigned flags) {
  return driverCall(__func__, [&] {
    require(flags == 0);
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(&required(path), "we"),
                                                               std::fclose);
    require(file != nullptr);
    const std::string text = readFrom(iterator, std::numeric_limits<size_t>::max());
    require(std::fputs(text.c_str(), file.get()) >= 0 && std::fflush(file.get()) == 0,
            CUDA_ERROR_OPERATING_SYSTEM);
  });
}

OCELOT_API CUresult cuDeviceRegisterAsyncNotification(CUdevice device, CUasyncCallback callback,
                                                      void*, CUasyncCallbackHandle* handle) {
  return driverCall(__func__, [&] {
    requireDevice(device);
    require(callback != nullptr && handle != nullptr);
    *handle = Subscription::makePublished(nullptr)->handle();
  });
}

OCELOT_API CUresult cuDeviceUnregisterAsyncNotification(CUdevice device,
                                                        CUasyncCallbackHandle handle) {
  return driverCall(__func__, [&] {
    requireDevice(device);
    Subscription::of(handle)->retire();
  });
}
