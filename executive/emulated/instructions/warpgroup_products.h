// The products of wgmma. Each warp works out its own sixteen rows. It checks their addresses when
// it issues them, but reads shared memory and writes its accumulators only when it waits for them.
#pragma once

#include "executive/emulated/instructions/matrix_forms.h"

namespace ocelot::emulated {

// The sources of its step are the accumulators, B's descriptor, the predicate that keeps C, A's
// descriptor or registers, and any metadata.
struct WarpgroupForm {
  matrix::Product product;
  Multiply multiply = nullptr;
  bool aInRegisters = false, transposesA = false, transposesB = false;

  unsigned accumulators() const { return product.sumRegisters(product.d); }
};

// The step's results get D.
void multiplyNow(const WarpgroupForm& form, const Lanes& lanes);
// For a step in a kernel, whose accumulators are in place. The form must outlast the launch.
void multiplyLater(const WarpgroupForm& form, const Lanes& lanes);

void commitProducts(const Lanes& lanes);
// Completes all but the newest `allowed` groups, for the whole warpgroup: kernels let one thread
// give a buffer back for all four warps. False while another warp has yet to commit them.
bool tryWaitForProducts(const Lanes& lanes, std::uint64_t allowed);
// Completes all that this warp has issued, committed or not.
void completeProducts(const Lanes& lanes);

}  // namespace ocelot::emulated
