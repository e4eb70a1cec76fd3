#include "executive/emulated/instructions/warpgroup_products.h"

#include <algorithm>
#include <deque>

#include "executive/emulated/handlers/address_forms.h"
#include "executive/emulated/machine/access_watch.h"
#include "executive/matrix/descriptor.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/synchronization_events.h"

namespace ocelot::emulated {
namespace {

using matrix::Core;
using matrix::Descriptor;
using matrix::kLineBytes;
using matrix::kLines;
using matrix::Word;

constexpr unsigned kWarpsInGroup = 4;
constexpr unsigned kARegisters = 4;
constexpr unsigned kMostAccumulators = 4 * matrix::kMostColumnBlocks;
constexpr unsigned kMostCoresOfB = matrix::kMostColumnBlocks * matrix::kMostChunks;
// For each warp. Beyond it, the oldest product completes early.
constexpr std::size_t kMostPending = 64;

// A product with the values that its operands in registers had when it was issued.
class Issued {
 public:
  Issued(const WarpgroupForm& form, const Lanes& lanes) : form_(&form), warp_(&lanes.warp()) {
    unsigned source = form.accumulators();
    bDescriptor_ = lanes.source<std::uint64_t>(source++)[lanes.first()];
    keepsC_ = lanes.predicate(source++) != 0;
    if (form.aInRegisters) {
      for (Core& core : a_) core = matrix::loadVector<Core>(lanes.source<Word>(source++));
    } else {
      aDescriptor_ = lanes.source<std::uint64_t>(source++)[lanes.first()];
    }
    if (form.product.sparse) metadata_ = matrix::loadVector<Core>(lanes.source<Word>(source));
    check(lanes);
  }

  void run(const Word* const* c, Word* const* d) {
    const matrix::Product& product = form_->product;
    std::array<Core, kMostCoresOfB> b;
    forEachSharedCore([&](bool ofA, unsigned index, const Addresses& addresses) {
      read(addresses, ofA ? form_->transposesA : form_->transposesB, ofA ? a_[index] : b[index]);
    });
    std::array<const Word*, kARegisters> aRows;
    std::array<const Word*, kMostCoresOfB> bRows;
    for (unsigned i = 0; i < kARegisters; ++i) aRows[i] = a_[i].data();
    for (unsigned i = 0; i < product.bRegisters(); ++i) bRows[i] = b[i].data();
    std::array<const Word*, kMostAccumulators> zeros;
    if (!keepsC_) zeros.fill(kZeros.data());
    form_->multiply(product,
                    {aRows.data(), bRows.data(), keepsC_ ? c : zeros.data(), d, metadata_.data()});
  }

  // `slots` are those of the accumulators in the kernel's frame.
  void runInPlace(const Slot* slots) {
    std::array<Word*, kMostAccumulators> rows;
    for (unsigned i = 0; i < form_->accumulators(); ++i) {
      rows[i] = at<Word>(warp_->kernelFrame.registers, slots[i]);
    }
    run(rows.data(), rows.data());
  }

 private:
  using Addresses = std::array<std::uint32_t, kLines>;
  static constexpr Core kZeros{};

  // Calls `visit(whether it is of A, its register's index, the addresses of its lines)`.
  template <class Visit>
  void forEachSharedCore(Visit visit) const {
    const matrix::Product& product = form_->product;
    const Descriptor a(aDescriptor_, form_->transposesA), b(bDescriptor_, form_->transposesB);
    const unsigned firstRow = warp_->index % kWarpsInGroup * product.rowBlocks;
    for (unsigned row = 0; row < product.rowBlocks && !form_->aInRegisters; ++row) {
      for (unsigned chunk = 0; chunk < product.storedChunks(); ++chunk) {
        visit(true, product.aIndex(row, chunk), a.linesOf(firstRow + row, chunk));
      }
    }
    for (unsigned column = 0; column < product.columnBlocks; ++column) {
      for (unsigned chunk = 0; chunk < product.chunks; ++chunk) {
        visit(false, product.bIndex(column, chunk), b.linesOf(column, chunk));
      }
    }
  }

  bool inBounds(std::uint32_t address) const {
    return Bounds{warp_->sharedBegin, warp_->sharedSize}.hold(address, kLineBytes);
  }

  void check(const Lanes& lanes) const {
    const bool watched = lanes.launch().hooks.wants(Events::SharedAccesses);
    forEachSharedCore([&](bool, unsigned, const Addresses& lines) {
      const auto [lowest, highest] = std::minmax(lines.front(), lines.back());
      if (!watched && lowest == lines.front() && inBounds(lowest) && inBounds(highest)) return;
      std::array<std::uint64_t, kWarpSize> addresses{};
      std::ranges::copy(lines, addresses.begin());
      watchAccess(Lanes(lanes.warp(), lanes.op(), laneBit(kLines) - 1),
                  {AddressSpace::Shared, AccessKind::Read, kLineBytes}, addresses.data());
    });
  }

  // A line at fault reads as zeros.
  void read(const Addresses& addresses, bool transposes, Core& core) const {
    matrix::Lines lines = matrix::linesOf(kZeros.data());
    for (unsigned i = 0; i < kLines; ++i) {
      if (inBounds(addresses[i])) lines[i] = warp_->shared + addresses[i];
    }
    matrix::copyCore(matrix::linesOf(core.data()), lines, transposes);
  }

  std::array<Core, kARegisters> a_;
  Core metadata_;
  const WarpgroupForm* form_;
  const Warp* warp_;
  std::uint64_t aDescriptor_ = 0, bDescriptor_;
  bool keepsC_;
};

class WarpQueue {
 public:
  std::uint64_t commits() const { return commits_; }
  void commit() { ++commits_; }

  void issue(const Issued& product, const Slot* accumulators) {
    if (pending_.size() == kMostPending) completeOldest();
    pending_.push_back({product, accumulators, commits_});
  }

  void completeGroups(std::uint64_t count) {
    while (!pending_.empty() && pending_.front().group < count) completeOldest();
  }

 private:
  struct Pending {
    Issued product;
    const Slot* accumulators;
    std::uint64_t group;
  };

  void completeOldest() {
    pending_.front().product.runInPlace(pending_.front().accumulators);
    pending_.pop_front();
  }

  std::deque<Pending> pending_;
  std::uint64_t commits_ = 0;
};

class PendingProducts final : public ClusterState {
 public:
  // One for each warp of the lanes' block.
  static WarpQueue* ofBlock(const Lanes& lanes) {
    std::vector<WarpQueue>& queues = lanes.cluster().state<PendingProducts>().queues_;
    const std::size_t warps = lanes.block().warps.size();
    if (queues.empty()) queues.resize(lanes.cluster().blocks.size() * warps);
    return &queues[lanes.block().rank * warps];
  }
  static WarpQueue& ofWarp(const Lanes& lanes) { return ofBlock(lanes)[lanes.warp().index]; }

 private:
  std::vector<WarpQueue> queues_;
};

}  // namespace

void multiplyNow(const WarpgroupForm& form, const Lanes& lanes) {
  Issued(form, lanes)
      .run(sourceRows<kMostAccumulators>(lanes, 0, form.accumulators()).data(),
           resultRows<kMostAccumulators>(lanes).data());
}

void multiplyLater(const WarpgroupForm& form, const Lanes& lanes) {
  PendingProducts::ofWarp(lanes).issue({form, lanes}, lanes.op().detail->slots.data());
}

void commitProducts(const Lanes& lanes) {
  PendingProducts::ofWarp(lanes).commit();
  announce(lanes, &Generator::asyncGroup, Completion::MatrixGroup, AsyncGroupEvent::Action::Commit,
           0U);
}

bool tryWaitForProducts(const Lanes& lanes, std::uint64_t allowed) {
  WarpQueue* queues = PendingProducts::ofBlock(lanes);
  const unsigned own = lanes.warp().index;
  const std::uint64_t groups = queues[own].commits() - std::min(queues[own].commits(), allowed);
  const WarpMask group = (laneBit(kWarpsInGroup) - 1) << (own - own % kWarpsInGroup);
  const EachLane warps{group & lanes.block().alive};
  for (const unsigned warp : warps) {
    if (queues[warp].commits() < groups) return false;
  }
  for (const unsigned warp : warps) queues[warp].completeGroups(groups);
  announce(lanes, &Generator::asyncGroup, Completion::MatrixGroup, AsyncGroupEvent::Action::Wait,
           static_cast<std::uint32_t>(allowed));
  return true;
}

void completeProducts(const Lanes& lanes) {
  WarpQueue& queue = PendingProducts::ofWarp(lanes);
  queue.completeGroups(queue.commits() + 1);
}

}  // namespace ocelot::emulated
