// The arguments of a call that plans, and their checks. These fail the call with cuFFT's statuses.
#pragma once

#include <cufft.h>

#include <vector>

#include "libraries/cufft/problem.h"

namespace ocelot::libraries::cufft {

struct Request {
  using Sizes = std::vector<long long>;
  struct Side {
    Sizes embedding;  // Empty for the basic layout.
    long long stride = 0, distance = 0;
  };

  Sizes sizes;
  long long batch = 1;
  Side input, output;

  // A null array or a wrong rank leaves the sizes empty.
  template <class Int>
  static Request many(int rank, const Int* sizes, const Int* inEmbedding, Int inStride,
                      Int inDistance, const Int* outEmbedding, Int outStride, Int outDistance,
                      Int batch) {
    const auto read = [rank](const Int* array) {
      return array != nullptr && rank >= 1 && rank <= 3 ? Sizes(array, array + rank) : Sizes();
    };
    return {read(sizes),
            batch,
            {read(inEmbedding), inStride, inDistance},
            {read(outEmbedding), outStride, outDistance}};
  }

  Problem checked(cufftType type) const;
  Problem checked(cudaDataType in, cudaDataType out, cudaDataType execution) const;
};

}  // namespace ocelot::libraries::cufft
