#include "libraries/cufft/transform.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <mutex>
#include <vector>

#include "libraries/cufft/axis_transform.h"

namespace ocelot::libraries::cufft {
namespace {

template <class Number>
Array<Number> reachArray(LibraryWork& work, std::string_view name, OperandUse use, Address first,
                         const Layout& layout) {
  const Operand hull{name, {first, layout.span() * sizeof(Number)}, use, sizeof(Number)};
  return {reinterpret_cast<Number*>(work.reach(hull, layout.boxes(first, sizeof(Number)))), layout};
}

template <class From, class To>
void copy(const Array<From>& from, const Array<To>& to) {
  const Extents &extents = from.layout.extents, &a = from.layout.strides, &b = to.layout.strides;
  for (std::uint64_t row = 0; row < extents[0] * extents[1] * extents[2]; ++row) {
    const std::uint64_t i = row / extents[2] / extents[1], j = row / extents[2] % extents[1];
    const From* const source = from.first + i * a[0] + j * a[1] + row % extents[2] * a[2];
    To* const target = to.first + i * b[0] + j * b[1] + row % extents[2] * b[2];
    for (std::uint64_t x = 0; x < extents[3]; ++x) {
      for (std::uint64_t part = 0; part < from.layout.width; ++part)
        target[x * b[3] + part] = static_cast<To>(source[x * a[3] + part]);
    }
  }
}

// A packed array with the extents of another.
template <class Real>
struct Temporary : Array<Real> {
  explicit Temporary(const Layout& like)
      : Array<Real>{nullptr, Layout::packed(like.extents, like.width)},
        numbers(std::make_unique_for_overwrite<Real[]>(this->layout.span())) {
    this->first = numbers.get();
  }

  std::unique_ptr<Real[]> numbers;
};

// Whether writing one row of the output may change another row of the input.
template <class Real>
bool rowsMayClash(const Array<Real>& in, const Array<Real>& out) {
  const Layout &a = in.layout, &b = out.layout;
  if (in.first + a.span() <= out.first || out.first + b.span() <= in.first) return false;
  if (in.first != out.first) return true;
  if (a.width == b.width && a.strides == b.strides) return false;
  const std::uint64_t row = std::max(a.extents[3] * a.strides[3], b.extents[3] * b.strides[3]);
  for (std::size_t axis = 0; axis < kLastAxis; ++axis) {
    if (a.extents[axis] > 1 && (a.strides[axis] != b.strides[axis] || a.strides[axis] < row))
      return true;
  }
  return false;
}

// Numbers are stored as `Stored`, and computed as `Real`.
template <class Stored, class Real = Stored>
class TransformOf final : public Transform {
 public:
  explicit TransformOf(const Problem& problem) : problem_(problem) {}

  void run(LibraryWork& work, const Execution& execution) override {
    const auto [in, out, isForward, isPadded] = execution;
    const OperandUse use = spoilsInput() ? OperandUse::Update : OperandUse::Read;
    const auto input = reachArray<Stored>(work, "idata", use, in, problem_.input(isPadded));
    const auto output =
        reachArray<Stored>(work, "odata", OperandUse::Write, out, problem_.output(isPadded));
    std::call_once(planned_, [this] { plan(); });
    if constexpr (std::is_same_v<Stored, Real>) {
      if (rowsMayClash(input, output)) {
        compute(copyOf(input), output, isForward, work.threads());
      } else {
        compute(input, output, isForward, work.threads());
      }
    } else {
      const Temporary<Real> result(output.layout);
      compute(copyOf(input), result, isForward, work.threads());
      copy<Real, Stored>(result, output);
    }
  }

 private:
  // As on a GPU, the outer axes of a complex-to-real transform are done in the input.
  bool spoilsInput() const {
    return problem_.mapping == Mapping::ComplexToReal && problem_.sizes[1] * problem_.sizes[2] > 1;
  }

  static Temporary<Real> copyOf(const Array<Stored>& array) {
    Temporary<Real> temporary(array.layout);
    copy<Stored, Real>(array, temporary);
    return temporary;
  }

  void plan() {
    const Extents& sizes = problem_.sizes;
    for (std::size_t axis = 1; axis < kAxes; ++axis) {
      if (axis != kLastAxis && sizes[axis] == 1) continue;
      const Mapping mapping = axis == kLastAxis ? problem_.mapping : Mapping::ComplexToComplex;
      axes_[axis] =
          makeAxisTransform<Real>(mapping, axis, sizes[axis], product(sizes) / sizes[axis]);
    }
  }

  void compute(const Array<Real>& in, const Array<Real>& out, bool isForward,
               unsigned threads) const {
    const auto transformOuterAxes = [&](const Array<Real>& array) {
      for (std::size_t axis = 1; axis < kLastAxis; ++axis) {
        if (axes_[axis]) axes_[axis]->run(array, array, isForward, threads);
      }
    };
    const bool isToReal = problem_.mapping == Mapping::ComplexToReal;
    if (isToReal) transformOuterAxes(in);
    axes_[kLastAxis]->run(in, out, isForward, threads);
    if (!isToReal) transformOuterAxes(out);
  }

  const Problem problem_;
  std::once_flag planned_;
  std::array<std::unique_ptr<AxisTransform<Real>>, kAxes> axes_;
};

}  // namespace

std::shared_ptr<Transform> makeTransform(const Problem& problem) {
  switch (problem.precision) {
    case Precision::Half: return std::make_shared<TransformOf<__half, float>>(problem);
    case Precision::BFloat: return std::make_shared<TransformOf<__nv_bfloat16, float>>(problem);
    case Precision::Single: return std::make_shared<TransformOf<float>>(problem);
    default: return std::make_shared<TransformOf<double>>(problem);
  }
}

}  // namespace ocelot::libraries::cufft
