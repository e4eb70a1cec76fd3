// All that a trace generator needs.
#pragma once

#include "ocelot/trace/events.h"
#include "ocelot/trace/finding.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/per_block.h"
#include "ocelot/trace/plugin.h"
#include "ocelot/trace/stepping.h"
