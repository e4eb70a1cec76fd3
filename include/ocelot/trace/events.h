// All that a trace generator is told. An event, and all that it refers to, lives only for the call.
#pragma once

#include "ocelot/trace/access_events.h"
#include "ocelot/trace/allocations.h"
#include "ocelot/trace/heap_events.h"
#include "ocelot/trace/host_events.h"
#include "ocelot/trace/instruction_events.h"
#include "ocelot/trace/ordering.h"
#include "ocelot/trace/probes.h"
#include "ocelot/trace/sync_fault_events.h"
#include "ocelot/trace/synchronization_events.h"
#include "ocelot/trace/work_events.h"
