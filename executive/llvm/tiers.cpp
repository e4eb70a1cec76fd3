// When a kernel moves from the interpreter to compiled code: once interpreting it has taken as
// long as getting that code will, so that no run takes over twice as long as it need have.
#include "executive/llvm/tiers.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>

#include "executive/llvm/backend_loader.h"
#include "executive/llvm/object_cache.h"
#include "executive/llvm/plan/facts.h"
#include "executive/llvm/rows.h"
#include "executive/llvm/runner.h"
#include "ocelot/trace/generator.h"
#include "support/diagnostics.h"

namespace ocelot::jit {
namespace {

using emulated::Cluster;
using std::chrono::nanoseconds;
using namespace std::chrono_literals;

constexpr nanoseconds kTimeToLoadLlvm = 40ms, kTimeToLink = 5ms, kTimeToPlanAnOp = 10us;
// Even if compiled code is asked for, a kernel that would take longer than this must earn it.
constexpr nanoseconds kLongestUnearnedCompilation = 3s;
// Each assumes less than the one before, and the last nothing.
constexpr std::size_t kMostVariants = 4;

// Those that come from outside a kernel's code.
constexpr Events kEventsOfCompiledCode =
    Events::Launches | Events::Blocks | Events::Faults | Events::Allocations | Events::Copies |
    Events::ApiCalls | Events::Ordering | Events::Work | Events::Contexts | Events::HostProtection;

// Fitted to what `--verbose` shows for the benchmarks.
nanoseconds timeToCompile(const Plan& plan) {
  nanoseconds time = 30ms;
  for (const PlannedBlock& block : plan.blocks) {
    for (const Segment& segment : block.segments) {
      time += 2ms;
      for (const Node& node : segment.nodes)
        time += node.shape.isRegular() ? 100us : node.bits == Bits::Double ? 2500us : 1200us;
      for (const Access& access : segment.accesses) {
        time += segment.reaches[access.reach].pattern == Reach::Pattern::Scattered ? 15ms : 1ms;
      }
    }
  }
  return time;
}

void sayInterpreted(std::string_view kernel, std::string_view reason) {
  printMessage(fmt::format("{} is interpreted: {}", demangle(kernel), reason));
}

// perf looks for the names of anonymous code in this file.
void nameForPerf(std::string_view kernel, CompiledCode code, std::size_t size) {
  if (std::FILE* const map = std::fopen(fmt::format("/tmp/perf-{}.map", getpid()).c_str(), "ae")) {
    std::fputs(fmt::format("{:x} {:x} {}\n", reinterpret_cast<std::uintptr_t>(code), size,
                           demangle(kernel))
                   .c_str(),
               map);
    std::fclose(map);
  }
}

template <class Test>
bool everyWarp(const Cluster& cluster, Test test) {
  return std::ranges::all_of(cluster.blocks, [&](const emulated::Block& block) {
    return std::ranges::all_of(block.warps,
                               [&](const emulated::Warp& warp) { return test(warp.kernelFrame); });
  });
}

bool holdsIn(const Cluster& cluster, const Place& row) {
  return everyWarp(cluster, [&](const emulated::Frame& frame) {
    return hasShape(row, frame.registers, frame.lanes);
  });
}

class Tiers final : public emulated::Speedup {
 public:
  Tiers(std::string_view kernel, Options options)
      : kernel_(kernel), options_(std::move(options)), cache_(options_.cacheFolder) {}

  std::shared_ptr<emulated::Accelerator> acceleratorFor(Cluster& cluster) override {
    const emulated::DecodedFunction& kernel = cluster.launch->code.functions.front();
    std::shared_ptr<const Variant> variant = findVariant(cluster);
    if (!variant && !refused_ && hasPaid(linkingTime() + kernel.ops.size() * kTimeToPlanAnOp))
      variant = addVariant(cluster, kernel);
    return variant ? makeRunner(std::move(variant), cluster.blocks[0]) : nullptr;
  }

  void interpretedFor(nanoseconds time) override { interpreted_ += time.count(); }

 private:
  bool isEager() const { return options_.when == Options::When::AtOnce; }
  bool hasPaid(nanoseconds cost) const {
    cost = std::max(cost, nanoseconds(asked_));
    return interpreted_ >= cost.count() || (isEager() && cost <= kLongestUnearnedCompilation);
  }
  static nanoseconds linkingTime() {
    return isBackendLoaded() ? kTimeToLink : kTimeToLoadLlvm + kTimeToLink;
  }

  std::shared_ptr<const Variant> findVariant(const Cluster& cluster) const {
    for (const auto& variant : std::span(variants_).first(count_)) {
      if (std::ranges::all_of(variant->assumed,
                              [&](const Place& row) { return holdsIn(cluster, row); }))
        return variant;
    }
    return nullptr;
  }

  std::vector<Place> observe(const Cluster& cluster, const emulated::Analysis& analysis) const {
    const emulated::Frame& first = cluster.blocks[0].warps[0].kernelFrame;
    std::vector<Place> rows;
    for (const Value value : hoistedRows(analysis)) {
      Place row{analysis.slots[indexOf(value)],
                analysis.graph[value].width == emulated::Width::Word ? Bits::Word : Bits::Double};
      if (count_ + 1 < kMostVariants) row.shape = observeShape(row, first.registers, first.lanes);
      if (count_ > 0)
        row.shape = common(row.shape, variants_[count_ - 1]->assumed[rows.size()].shape);
      if (!holdsIn(cluster, row)) row.shape.span = kOctet;
      if (!holdsIn(cluster, row)) row.shape = kIrregular;
      rows.push_back(row);
    }
    return rows;
  }

  std::shared_ptr<const Variant> addVariant(const Cluster& cluster,
                                            const emulated::DecodedFunction& kernel) {
    // Unless compiled code was asked for, the other workers go on interpreting meanwhile.
    std::unique_lock lock(mutex_, std::defer_lock);
    if (isEager() && asked_ <= kLongestUnearnedCompilation.count()) lock.lock();
    if (!lock.owns_lock() && !lock.try_lock()) return nullptr;
    if (auto added = findVariant(cluster); added || refused_ || !hasPaid({})) return added;
    try {
      auto variant = build(kernel, observe(cluster, *kernel.analysis));
      if (!variant) return nullptr;
      variants_[count_] = variant;
      ++count_;
      interpreted_ = asked_ = 0;
      return variant;
    } catch (const Error& error) {
      refused_ = true;
      if (options_.verbose) sayInterpreted(kernel_, error.what());
      return nullptr;
    }
  }

  // Null if it is not in the cache, and has yet to pay for being compiled.
  std::shared_ptr<const Variant> build(const emulated::DecodedFunction& kernel,
                                       std::vector<Place> assumed) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<Shape> shapes;
    for (const Place& row : assumed) shapes.push_back(row.shape);
    auto variant =
        std::make_shared<Variant>(Variant{planKernel(kernel, shapes), std::move(assumed)});
    const std::string fingerprint = fingerprintOf(variant->plan, options_.effort);
    std::optional<std::string> object = cache_.find(fingerprint);
    const bool wasCached = object.has_value();
    std::string reason;
    if (!wasCached) {
      asked_ = (linkingTime() + timeToCompile(variant->plan)).count();
      if (!hasPaid({})) {
        if (isEager() && options_.verbose)
          sayInterpreted(kernel_, fmt::format("until that has taken {} s, as compiling it would",
                                              nanoseconds(asked_) / 1s));
        return nullptr;
      }
      object = BackendUse()->compile(variant->plan, options_.effort, reason);
      if (object->empty()) throw Error(reason);
      cache_.store(fingerprint, *object);
    }
    variant->code = BackendUse()->link(*object, reason);
    if (!variant->code) throw Error(reason);
    if (options_.namesForPerf) nameForPerf(kernel_, *variant->code, object->size());
    if (options_.verbose) {
      printMessage(fmt::format("{} is compiled: {} in {} ms", demangle(kernel_),
                               wasCached ? "loaded from the cache" : "translated",
                               (std::chrono::steady_clock::now() - start) / 1ms));
    }
    return variant;
  }

  const std::string kernel_;
  const Options options_;
  const ObjectCache cache_;
  std::mutex mutex_;
  std::array<std::shared_ptr<const Variant>, kMostVariants> variants_;
  std::atomic<std::size_t> count_ = 0;
  std::atomic<bool> refused_ = false;
  // Since the last variant was added: the time spent interpreting, and what compiling would take.
  std::atomic<nanoseconds::rep> interpreted_ = 0, asked_ = 0;
};

}  // namespace

std::shared_ptr<emulated::Speedup> makeSpeedup(std::string_view kernel,
                                               const executive::Hooks& hooks, std::uint64_t seed,
                                               const Options& options) {
  const bool isWatched =
      hooks.wants(static_cast<Events>(~static_cast<std::uint32_t>(kEventsOfCompiledCode)));
  const std::string reason = isWatched   ? "a trace generator watches its instructions"
                             : seed != 0 ? "a seed varies its schedule"
                                         : whyUnavailable();
  if (reason.empty()) return std::make_shared<Tiers>(kernel, options);
  if (options.verbose) sayInterpreted(kernel, reason);
  return nullptr;
}

}  // namespace ocelot::jit
