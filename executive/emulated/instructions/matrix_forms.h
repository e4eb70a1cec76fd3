// What mma, wmma and wgmma share.
#pragma once

#include "executive/emulated/lowering/lowerer.h"
#include "executive/matrix/fragments.h"

namespace ocelot::emulated {

using Multiply = void (*)(const matrix::Product&, const matrix::Operands&);

// The kernel for this product, built for this CPU.
Multiply multiplierFor(const matrix::Product& product);

// Takes .sync and .aligned, which old versions of PTX leave out.
void takeSyncAligned(Lowerer& in);
matrix::Shape takeShape(Lowerer& in);
[[noreturn]] void refuseShape(const Lowerer& in, matrix::Shape shape, Type type);

// Takes the types of D, A and B, and the modifiers that belong to them. C gets D's type.
void takeProductTypes(Lowerer& in, matrix::Product& product);
// Takes the sparsity selector of a product whose shape is known.
void takeSelector(Lowerer& in, std::size_t index, matrix::Product& product);

Values fragmentSources(Lowerer& in, std::size_t index, Type element, unsigned count);
Values fragmentResults(Lowerer& in, std::size_t index, Type element, unsigned count);

inline void appendAll(Values& values, const Values& more) {
  values.insert(values.end(), more.begin(), more.end());
}

// Lanes that are not active at such a step have exited, so it may write whole rows.
inline void acrossWarp(Lowerer& in, Values results, Values sources, Effect effect) {
  in.collective(std::move(results), std::move(sources), in.constant(kAllLanes, Width::Word),
                std::move(effect));
}

// The rows of some operands that follow each other.
template <std::size_t Most>
std::array<const matrix::Word*, Most> sourceRows(const Lanes& lanes, unsigned first,
                                                 unsigned count) {
  std::array<const matrix::Word*, Most> rows;
  for (unsigned i = 0; i < count; ++i) rows[i] = lanes.source<matrix::Word>(first + i);
  return rows;
}

template <std::size_t Most>
std::array<matrix::Word*, Most> resultRows(const Lanes& lanes) {
  std::array<matrix::Word*, Most> rows;
  const unsigned count = lanes.op().detail->resultCount;
  for (unsigned i = 0; i < count; ++i) rows[i] = lanes.result<matrix::Word>(i);
  return rows;
}

// The step of an mma or a wmma. `sources` are the registers of A, B and C, and any metadata. It
// takes D, and the rounding of an f64 product.
void appendProduct(Lowerer& in, const matrix::Product& product, Values sources);

}  // namespace ocelot::emulated
