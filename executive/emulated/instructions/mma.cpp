#include <fmt/core.h>

#include "executive/emulated/instructions/matrix_forms.h"
#include "executive/emulated/lowering/registry.h"
#include "executive/matrix/quad_pairs.h"

namespace ocelot::emulated {
namespace {

using enum Type;
using matrix::Product;
using matrix::QuadPairs;

void lowerQuadPairs(Lowerer& in, Type d) {
  const bool aByRows = in.requireOneOf({"row", "col"}) == 0;
  const bool bByColumns = in.requireOneOf({"row", "col"}) == 1;
  const QuadPairs form{d, in.takeType({F16, d}), aByRows, bByColumns};
  constexpr unsigned kFactors = QuadPairs::kFactorRegisters;
  Values sources = fragmentSources(in, 1, F16, kFactors);
  appendAll(sources, fragmentSources(in, 2, F16, kFactors));
  appendAll(sources, fragmentSources(in, 3, form.c, QuadPairs::sumRegisters(form.c)));
  acrossWarp(in, fragmentResults(in, 0, d, QuadPairs::sumRegisters(d)), sources,
             [form, count = sources.size()](Lanes& lanes) {
               const auto rows = sourceRows<12>(lanes, 0, count);
               const auto results = resultRows<8>(lanes);
               multiply(form, {&rows[0], &rows[kFactors], &rows[2 * kFactors], results.data()});
             });
}

bool exists(const Product& product) {
  const unsigned chunks = product.chunks;
  if (product.rowBlocks == 1) {
    return chunks == 1 && !product.sparse && (product.d == S32 || product.d == F64);
  }
  if (!product.sparse) return chunks == 1 || chunks == 2 || (chunks == 4 && product.a == F64);
  if (product.steps == Product::Steps::ThroughHalves) return chunks == 4 && product.d == F32;
  return (chunks == 2 || chunks == 4) && product.a != F64 && product.a != B1;
}

void lowerMma(Lowerer& in) {
  if (const auto kind = in.takeWithPrefix("kind::")) {
    in.refuse(fmt::format(".{} needs a later architecture than sm_90a", *kind));
  }
  takeSyncAligned(in);
  const matrix::Shape shape = takeShape(in);
  Product product{.rowBlocks = shape.m / matrix::kLines};
  product.sparse = in.takeOneOf({"sp", "sp::ordered_metadata"}).has_value();
  takeProductTypes(in, product);
  if (shape == matrix::Shape{8, 8, 4} && product.a == F16 && !product.sparse) {
    return lowerQuadPairs(in, product.d);
  }
  in.takeType({product.c});
  if (in.requireOneOf({"row", "col"}) != 0 || in.requireOneOf({"row", "col"}) != 1) {
    in.refuse("its layouts must be .row.col");
  }
  product.chunks = chunksOf(shape, product.a);
  if (product.a == E4M3 || product.a == E5M2) product.steps = Product::Steps::ThroughHalves;
  if (!exists(product)) refuseShape(in, shape, product.a);

  Values sources = fragmentSources(in, 1, product.a, product.aRegisters());
  appendAll(sources, fragmentSources(in, 2, product.b, product.bRegisters()));
  appendAll(sources, fragmentSources(in, 3, product.c, product.sumRegisters(product.c)));
  if (product.sparse) {
    sources.push_back(in.source(4, B32));
    takeSelector(in, 5, product);
  }
  appendProduct(in, product, std::move(sources));
}

}  // namespace

void registerMma(Registry& registry) { registry.add(Opcode::Mma, lowerMma); }

}  // namespace ocelot::emulated
