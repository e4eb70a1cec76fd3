// What meanings.def names.
#pragma once

#include "executive/semantics/approximate.h"
#include "executive/semantics/bits.h"
#include "executive/semantics/comparison.h"
#include "executive/semantics/convert.h"
#include "executive/semantics/quantisation.h"
#include "executive/semantics/shuffle.h"

namespace ocelot::jit {

using namespace semantics;
using std::int32_t;
using std::int64_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

}  // namespace ocelot::jit
