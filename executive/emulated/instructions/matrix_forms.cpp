#include "executive/emulated/instructions/matrix_forms.h"

#include <fmt/core.h>
#include <xmmintrin.h>

#include <algorithm>
#include <cstdio>

#include "executive/emulated/handlers/control.h"

namespace ocelot::emulated {
namespace {

using enum Type;

constexpr std::size_t kMostSources = 24, kMostResults = 8;

Type registerTypeOf(Type element) { return element == F32 || element == F64 ? element : B32; }

Type takeTypeOfA(Lowerer& in, Type d) {
  switch (d) {
    case F16: return in.takeType({F16, E4M3, E5M2});
    case F32: return in.takeType({F16, BF16, TF32, E4M3, E5M2});
    case F64: return in.takeType({F64});
    default: return in.takeType({U8, S8, U4, S4, B1});
  }
}

Type takeTypeOfB(Lowerer& in, Type a) {
  if (a == E4M3 || a == E5M2) return in.takeType({E4M3, E5M2});
  if (a == U8 || a == S8) return in.takeType({U8, S8});
  if (a == U4 || a == S4) return in.takeType({U4, S4});
  return in.takeType({a});
}

// Sums that stay in their registers need no copy.
Values resultsOf(Lowerer& in, const matrix::Product& product, const Values& sources) {
  const unsigned count = product.sumRegisters(product.d);
  const auto c = sources.begin() + product.aRegisters() + product.bRegisters();
  const auto staysInPlace = [&, i = 0](const Operand& d) mutable {
    return d.kind == Operand::Kind::Register && Value{d.index} == c[i++] &&
           std::ranges::count(sources, Value{d.index}) == 1;
  };
  const std::vector<Operand>& d = in.operand(0).elements;
  if (product.c == product.d && d.size() == count && std::ranges::all_of(d, staysInPlace)) {
    return {c, c + count};
  }
  return fragmentResults(in, 0, product.d, count);
}

}  // namespace

void takeSyncAligned(Lowerer& in) {
  in.require("sync");
  in.take("aligned");
}

matrix::Shape takeShape(Lowerer& in) {
  for (const ptx::Modifier& modifier : in.instruction().modifiers) {
    matrix::Shape shape{};
    const std::string name(modifier.name);
    if (std::sscanf(name.c_str(), "m%3un%3uk%3u", &shape.m, &shape.n, &shape.k) == 3) {
      in.take(modifier.name);
      return shape;
    }
  }
  in.refuse("it lacks a shape");
}

void refuseShape(const Lowerer& in, matrix::Shape shape, Type type) {
  in.refuse(fmt::format("an sm_90a device does not have it with .m{}n{}k{} and .{}", shape.m,
                        shape.n, shape.k, ptx::nameOf(type)));
}

void takeProductTypes(Lowerer& in, matrix::Product& product) {
  product.c = product.d = in.takeType({F16, F32, F64, S32});
  product.a = takeTypeOfA(in, product.d);
  product.b = takeTypeOfB(in, product.a);
  if (product.a == B1) {
    product.exclusiveOr = in.requireOneOf({"and", "xor"}) == 1;
    in.require("popc");
  } else if (product.d == S32) {
    product.saturates = in.take("satfinite");
  }
}

void takeSelector(Lowerer& in, std::size_t index, matrix::Product& product) {
  const unsigned choices = (ptx::bitsOf(product.a) >= 16 ? 4 : 2) / product.storedChunks();
  if (in.immediate(index) >= choices) {
    in.refuse(fmt::format("its sparsity selector must be below {}", choices));
  }
  product.selector = in.immediate(index);
}

Values fragmentSources(Lowerer& in, std::size_t index, Type element, unsigned count) {
  return in.sources(in.operand(index), registerTypeOf(element), count);
}

Values fragmentResults(Lowerer& in, std::size_t index, Type element, unsigned count) {
  return in.results(in.operand(index), registerTypeOf(element), count);
}

void appendProduct(Lowerer& in, const matrix::Product& product, Values sources) {
  Values results = resultsOf(in, product, sources);
  const unsigned count = sources.size();
  Effect effect = [product, count, multiply = multiplierFor(product)](Lanes& lanes) {
    const auto rows = sourceRows<kMostSources>(lanes, 0, count);
    const auto d = resultRows<kMostResults>(lanes);
    const auto* b = rows.data() + product.aRegisters();
    multiply(product, {rows.data(), b, b + product.bRegisters(), d.data(), rows[count - 1]});
  };
  if (const auto rounding = product.a == F64 ? in.takeRounding() : std::nullopt) {
    // A collective always starts in the default mode.
    effect = [effect, mode = controlWordFor({*rounding})](Lanes& lanes) {
      _mm_setcsr(mode);
      effect(lanes);
      _mm_setcsr(controlWordFor({}));
    };
  }
  acrossWarp(in, std::move(results), std::move(sources), std::move(effect));
}

}  // namespace ocelot::emulated
