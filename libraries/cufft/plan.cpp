#include "libraries/cufft/plan.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "libraries/cufft/distribution.h"

namespace ocelot::libraries::cufft {
namespace {

// A handle is the lowest free place, counted from 1.
struct Plans {
  std::mutex mutex;
  std::vector<std::shared_ptr<Plan>> places;

  std::shared_ptr<Plan>& at(cufftHandle handle) {
    require(handle > 0 && handle <= std::ssize(places) && places[handle - 1] != nullptr,
            CUFFT_INVALID_PLAN);
    return places[handle - 1];
  }
};

Plans& plans() {
  static auto& all = *new Plans;
  return all;
}

// Ocelot needs no work area. It asks for one where cuFFT surely does, so that a missing or shared
// one fails here too.
std::size_t workSizeOf(const Problem& problem) {
  constexpr std::uint64_t kLeastLength = 32768;
  const Extents& sizes = problem.sizes;
  if (sizes[1] * sizes[2] > 1 || sizes[kLastAxis] < kLeastLength) return 0;
  const bool isComplex = problem.mapping == Mapping::ComplexToComplex;
  return product(sizes) * problem.numberBytes() * (isComplex ? 2 : 1);
}

}  // namespace

cufftHandle Plan::create() {
  auto& [mutex, places] = plans();
  const std::lock_guard lock(mutex);
  const auto index = std::find(places.begin(), places.end(), nullptr) - places.begin();
  if (index == std::ssize(places)) places.emplace_back();
  places[index] = std::make_shared<Plan>();
  return static_cast<cufftHandle>(index + 1);
}

std::shared_ptr<Plan> Plan::find(cufftHandle handle) {
  const std::lock_guard lock(plans().mutex);
  return plans().at(handle);
}

void Plan::destroy(cufftHandle handle) {
  const std::lock_guard lock(plans().mutex);
  plans().at(handle) = nullptr;
}

void Plan::make(const Problem& made) {
  requireMade(false);
  std::size_t free = 0, total = 0;
  require(cudaMemGetInfo(&free, &total) == cudaSuccess, CUFFT_INTERNAL_ERROR);
  require(!allocatesWorkArea || workSizeOf(made) <= free, CUFFT_INTERNAL_ERROR,
          "the device has too little memory for the work area");
  if (!devices.empty()) static_cast<void>(Distribution(made, devices.size()));
  problem = made;
  transform = makeTransform(made);
  workSize = devices.empty() ? workSizeOf(made) : 0;
  hasOwnWorkArea = allocatesWorkArea;
}

void Plan::tellWorkSizes(std::size_t* sizes, const Problem& asked) const {
  require(sizes != nullptr, CUFFT_INVALID_VALUE);
  *sizes = workSizeOf(asked);
  std::fill_n(sizes, devices.size(), 0);
}

void Plan::requireMade(bool expected) const {
  require((transform != nullptr) == expected, CUFFT_INVALID_PLAN);
}

void Plan::execute(void* in, void* out, int direction) const {
  requireMade();
  const bool isForward = direction == CUFFT_FORWARD;
  require(isForward ? problem.mapping != Mapping::ComplexToReal
                    : direction == CUFFT_INVERSE && problem.mapping != Mapping::RealToComplex,
          CUFFT_INVALID_VALUE);
  const auto from = reinterpret_cast<Address>(in), to = reinterpret_cast<Address>(out);
  require(
      (from | to) % (2 * problem.numberBytes()) == 0, CUFFT_INVALID_VALUE,
      "the input and the output must be aligned as complex elements are, even if they are real");
  require(workSize == 0 || hasOwnWorkArea || workArea != nullptr, CUFFT_NO_WORKSPACE);
  require(out != nullptr, CUFFT_EXEC_FAILED);
  const Box area{reinterpret_cast<Address>(workArea), workArea != nullptr ? workSize : 0};
  const Staging input(load, from, problem.input(in == out), problem.numberBytes(), stream);
  const Staging output(store, to, problem.output(in == out), problem.numberBytes(), stream);
  const Execution execution{input.address(), output.address(), isForward, in == out};
  input.runCallback();
  submit(stream, [=, transform = transform](LibraryWork& work) {
    reach<std::byte>(work, "workArea", OperandUse::Write, area);
    transform->run(work, execution);
  });
  output.runCallback();
}

}  // namespace ocelot::libraries::cufft
