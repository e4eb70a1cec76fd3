// Kernels that launch kernels. What a grid submits runs after its blocks have finished, one
// operation at a time with all its descendants, in the order of submission and with the tail
// launches last. That order satisfies every stream and event, so these need only be valid.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "runtime/code/launch.h"

namespace ocelot::runtime {

// The values of cudaStreamTailLaunch and cudaStreamFireAndForget, which only device code can name.
inline constexpr std::uint64_t kTailStream = 3, kFireAndForgetStream = 4;

// What the descendants of one launch from the host share.
struct Family {
  const std::shared_ptr<Function>& root;
  std::map<Address, std::shared_ptr<Function>> functions;
  std::size_t pending = 0;  // Submitted, and not complete.
  std::uint64_t lastHandle = kFireAndForgetStream;
};

// The device runtime's state for one running grid. Its threads hold `mutex` during their calls.
class Grid {
 public:
  struct ParameterBuffer {
    std::uint64_t size = 0;
    std::optional<LaunchRequest> request;
  };

  explicit Grid(Family& family) : family_(family) {}
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;
  ~Grid();

  static Grid& of(const executive::ExternalCall& call);

  unsigned device() const;
  // The kernel that a pointer in device code names.
  const std::shared_ptr<Function>& kernelAt(Address pointer);
  std::uint64_t newHandle() { return ++family_.lastHandle; }
  void requireStream(std::uint64_t stream) const;
  void submit(Operation operation, std::uint64_t stream);

  std::mutex mutex;
  std::set<std::uint64_t> streams, events;
  std::map<Address, ParameterBuffer> buffers;
  // By the numbers of the block and the thread.
  std::map<std::pair<std::uint64_t, std::uint64_t>, int> lastErrors;
  std::vector<Operation> children, tails;

 private:
  Family& family_;
};

// Runs a kernel and all that it submits, up to the first failure or sticky error.
executive::LaunchResult runWithDescendants(const KernelLaunch& kernel, StickyError& error);

}  // namespace ocelot::runtime
