// Comparison and selection on one lane. "Greater" is "less" with the operands swapped.
#pragma once

#include <cmath>

namespace ocelot::semantics {

template <class T>
bool equal(T a, T b) {
  return a == b;
}

template <class T>
bool less(T a, T b) {
  return a < b;
}

template <class T>
bool lessOrEqual(T a, T b) {
  return a <= b;
}

template <class T>
bool lessOrGreater(T a, T b) {
  return (a < b) | (b < a);
}

template <class T>
bool ordered(T a, T b) {
  return !std::isunordered(a, b);
}

// The opposite of a comparison, which is true if either operand is NaN.
template <auto Comparison, class T>
bool opposite(T a, T b) {
  return !Comparison(a, b);
}

template <class T>
T select(T a, T b, bool takeA) {
  return takeA ? a : b;
}

}  // namespace ocelot::semantics
