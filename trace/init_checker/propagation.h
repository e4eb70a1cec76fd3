// How undefined bits pass through one lane's arithmetic.
#pragma once

#include <array>

#include "trace/init_checker/program.h"
#include "trace/init_checker/taint.h"

namespace ocelot::trace::init {

struct Operand {
  Taint taint;
  std::uint64_t value = 0;  // Only if it is a literal or probed.
};

// The first sources of a step; the last also has the taints of any that follow.
using Operands = std::array<Operand, 4>;

// The taint of a lanewise step's result. It may have bits beyond the register's size.
Taint propagate(const Step& step, const Operands& in, unsigned result);

// The low `bits` of a taint, extended as its value is.
Taint extended(const Taint& taint, unsigned bits, bool isSigned);

}  // namespace ocelot::trace::init
