// cuInit, and the calls that work before it: versions, the texts of errors, and entry points.
#include <cstring>
#include <string>
#include <string_view>

#include "runtime/call.h"
#include "runtime/errors.h"
#include "runtime/machine.h"
#include "runtime/symbols.h"

using namespace ocelot::runtime;

namespace {

// The CUDA version that brought one form of a function. The forms after the first are _v2, _v3...
struct Form {
  char name[60];  // Not a pointer, which the loader would have to relocate.
  int version;
};

constexpr Form kForms[] = {
#include "driver_forms.def"
};

struct EntryPoint {
  void* address;
  CUdriverProcAddressQueryResult result;
};

// The function that `name` meant in the headers of this CUDA version.
EntryPoint findEntryPoint(std::string_view name, int version, bool perThreadStream) {
  bool known = false;
  int available = 0;
  for (const Form& form : kForms) {
    if (form.version > kCudaVersion || form.name != name) continue;
    known = true;
    if (form.version <= version) ++available;
  }
  if (!known) return {nullptr, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND};
  if (available == 0) return {nullptr, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT};

  const std::string symbol =
      std::string(name) + (available > 1 ? "_v" + std::to_string(available) : "");
  void* address = nullptr;
  if (perThreadStream) address = findDriverSymbol(symbol + "_ptsz");
  if (perThreadStream && address == nullptr) address = findDriverSymbol(symbol + "_ptds");
  if (address == nullptr) address = findDriverSymbol(symbol);
  return {address,
          address != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND};
}

CUresult storeText(const char** to, const char* text) {
  if (to == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *to = text;
  return text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

OCELOT_API CUresult cuInit(unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  try {
    Machine::start();
  } catch (const ApiError& error) {
    return static_cast<CUresult>(error.status);
  } catch (const std::exception&) {
    return CUDA_ERROR_NOT_INITIALIZED;
  }
  return driverCall(__func__, [] {});
}

OCELOT_API CUresult cuDriverGetVersion(int* version) {
  if (version == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *version = kCudaVersion;
  return CUDA_SUCCESS;
}

OCELOT_API CUresult cuGetErrorName(CUresult error, const char** name) {
  return storeText(name, describeError(error).driverName);
}

OCELOT_API CUresult cuGetErrorString(CUresult error, const char** text) {
  const ErrorDescription description = describeError(error);
  return storeText(text, description.driverName != nullptr ? description.text : nullptr);
}

OCELOT_API CUresult cuGetProcAddress_v2(const char* name, void** entry, int version,
                                        cuuint64_t flags, CUdriverProcAddressQueryResult* result) {
  if (name == nullptr || entry == nullptr ||
      flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const EntryPoint found =
      findEntryPoint(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  *entry = found.address;
  storeIfWanted(result, found.result);
  return CUDA_SUCCESS;
}

OCELOT_API CUresult cuGetProcAddress(const char* name, void** entry, int version,
                                     cuuint64_t flags) {
  const CUresult status = cuGetProcAddress_v2(name, entry, version, flags, nullptr);
  return status == CUDA_SUCCESS && *entry == nullptr ? CUDA_ERROR_NOT_FOUND : status;
}

// NVIDIA's private tables are not imitated. NVRTC and nvJitLink ask for one that holds a compile
// cache, and do as well without it, so the user need not hear of that.
OCELOT_API CUresult cuGetExportTable(const void**, const CUuuid* id) {
  const bool isCompileCache = id != nullptr && std::memcmp(id, "\xda\x91\x51\xd3", 4) == 0;
  return isCompileCache ? CUDA_ERROR_NOT_SUPPORTED : static_cast<CUresult>(refuseSymbol(__func__));
}
