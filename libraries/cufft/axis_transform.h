// Transforms all the lines of an array that run along one axis.
#pragma once

#include <memory>

#include "libraries/cufft/problem.h"

namespace ocelot::libraries::cufft {

template <class Real>
struct Array {
  Real* first;
  Layout layout;
};

template <class Real>
class AxisTransform {
 public:
  virtual ~AxisTransform() = default;
  // A line of the output may overlap its own line of the input, but no other.
  virtual void run(const Array<Real>& in, const Array<Real>& out, bool isForward,
                   unsigned threads) const = 0;
};

// For float and double. The number of lines helps to choose a method.
template <class Real>
std::unique_ptr<AxisTransform<Real>> makeAxisTransform(Mapping mapping, std::size_t axis,
                                                       std::uint64_t length, std::uint64_t lines);

}  // namespace ocelot::libraries::cufft
