// What an fftw_plan points to: a plan of cuFFT for packed arrays, and the layout of the program's.
// These functions fail the call with cuFFT's statuses.
#pragma once

#include <cufftw.h>

#include <algorithm>
#include <vector>

#include "libraries/cufftw/strided_array.h"

namespace ocelot::libraries::cufftw {

// The types of their elements say what the transform is.
struct Arrays {
  template <class In, class Out>
  Arrays(In* input, Out* output)
      : in(input), out(output), inBytes(sizeof(In)), outBytes(sizeof(Out)) {}

  std::size_t complexBytes() const { return std::max(inBytes, outBytes); }
  // A spectrum of real numbers keeps only half of each row.
  std::ptrdiff_t rowLength(std::size_t elementBytes, std::ptrdiff_t size) const {
    return inBytes != outBytes && elementBytes == complexBytes() ? size / 2 + 1 : size;
  }

  void *in, *out;
  std::size_t inBytes, outBytes;  // Of an element.
};

// The batch, and then one to three that are transformed.
using Dimensions = std::vector<fftw_iodim64>;

class Plan {
 public:
  Plan(const Dimensions& dimensions, const Arrays& arrays, int sign);
  Plan(const Plan&) = delete;
  ~Plan();

  const Arrays& arrays() const { return arrays_; }
  // Returns when the work is done. As in FFTW, several threads may call it at once.
  void execute(void* in, void* out) const;

 private:
  Arrays arrays_;
  int sign_;
  StridedArray input_, output_;
  cufftHandle handle_ = 0;
};

}  // namespace ocelot::libraries::cufftw
