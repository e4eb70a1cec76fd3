#include "runtime/driver/entry_points.h"

#include <algorithm>
#include <string>

#include "runtime/symbols.h"

namespace ocelot::runtime {
namespace {

// The CUDA version that brought one form of a function. The forms after the first are _v2, _v3...
struct Form {
  char name[60];  // Not a pointer, which the loader would have to relocate.
  int version;
};

constexpr Form kForms[] = {
#include "driver_forms.def"
};

}  // namespace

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

}  // namespace ocelot::runtime
