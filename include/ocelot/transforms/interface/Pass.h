// Where the original GPU Ocelot had this header.
#pragma once

#include "ocelot/transforms/Pass.h"
