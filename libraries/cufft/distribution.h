// How a plan for several devices spreads an array over them.
#pragma once

#include <cufftXt.h>

#include "libraries/cufft/problem.h"

namespace ocelot::libraries::cufft {

// The array is taken for a matrix. A device has some of its rows or, after a single transform, some
// of its columns.
class Distribution {
 public:
  // The rectangle of the whole array that a device holds without gaps, in bytes.
  struct Share {
    std::uint64_t offset, width, height, pitch;
  };

  // Fails the call if cuFFT cannot spread the problem.
  Distribution(const Problem& problem, std::size_t devices);

  std::uint64_t bytes() const { return rows_ * columns_ * cellBytes_; }
  bool isBatch() const { return isBatch_; }
  bool isLine() const { return isLine_; }
  Share share(std::size_t device, int format) const;
  cufftXt1dFactors factors() const;

 private:
  std::size_t devices_;
  bool isBatch_, isLine_;
  std::uint64_t rows_ = 1, columns_ = 1, cellBytes_;
};

}  // namespace ocelot::libraries::cufft
