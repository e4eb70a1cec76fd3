// The names of cuFFT's statuses, which its FFTW interface has too.
#include <cufft.h>

#include "libraries/frame/entry.h"

namespace ocelot::libraries {
namespace {

std::string_view nameOf(int status) {
  switch (status) {
#define OCELOT_NAME(name) \
  case CUFFT_##name: return "CUFFT_" #name;
    OCELOT_NAME(SUCCESS)
    OCELOT_NAME(INVALID_PLAN)
    OCELOT_NAME(ALLOC_FAILED)
    OCELOT_NAME(INVALID_TYPE)
    OCELOT_NAME(INVALID_VALUE)
    OCELOT_NAME(EXEC_FAILED)
    OCELOT_NAME(INVALID_SIZE)
    OCELOT_NAME(INVALID_DEVICE)
    OCELOT_NAME(NO_WORKSPACE)
    OCELOT_NAME(NOT_IMPLEMENTED)
    OCELOT_NAME(NOT_SUPPORTED)
#undef OCELOT_NAME
    default: return "CUFFT_INTERNAL_ERROR";
  }
}

}  // namespace

const Statuses kStatuses{CUFFT_NOT_IMPLEMENTED, CUFFT_ALLOC_FAILED, CUFFT_EXEC_FAILED,
                         CUFFT_INTERNAL_ERROR, nameOf};

}  // namespace ocelot::libraries
