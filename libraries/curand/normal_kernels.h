// The host's side of normal.cu.
#pragma once

#include "libraries/curand/values.h"

struct CUstream_st;

namespace ocelot::libraries::curand {

// Device memory for two slots. Places repeat after kPartnerPlaces.
void* partnersOnDevice(unsigned place);

void launch(NormalJob<float> job, CUstream_st* stream);
void launch(NormalJob<double> job, CUstream_st* stream);

}  // namespace ocelot::libraries::curand
