#include "trace/init_checker/host_work.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "ocelot/trace/finding.h"
#include "trace/locations/addresses.h"
#include "trace/locations/finding_places.h"

namespace ocelot::trace::init {
namespace {

template <class Visit>
void forEachRow(const Box& box, Visit visit) {
  for (std::uint64_t z = 0; z < box.depth; ++z) {
    for (std::uint64_t y = 0; y < box.height; ++y) visit(y, z);
  }
}

std::optional<std::uint64_t> firstUndefined(const Region& region, const Box& box) {
  std::optional<std::uint64_t> first;
  forEachRow(box, [&](std::uint64_t y, std::uint64_t z) {
    std::uint64_t offset = box.row(y, z) - region.address;
    const std::uint64_t end = offset + box.width;
    if (first || region.bytes.isDefined(offset, end)) return;
    // Another stream may define them meanwhile.
    while (offset < end && region.bytes.isDefined(offset, offset + 1)) ++offset;
    if (offset < end) first = offset;
  });
  return first;
}

}  // namespace

void HostWork::allocated(const Allocation& allocation) {
  if (allocation.kind == AllocationKind::Registered) context_.writesToHost = true;
  context_.global.add(allocation, !context_.checksMemory);
}

void HostWork::freed(const Allocation& allocation) {
  if (const auto region = context_.global.remove(allocation.address)) abandon(*region);
}

// A program that takes some results from its kernels has discarded the others.
void HostWork::abandon(const Region& region) {
  if (region.spoiledAt != context_.copiesToHost + 1 || context_.writesToHost) return;
  OriginId last = kNoOrigin;
  region.bytes.forEachComputed(0, region.bytes.size(), [&](OriginId origin) {
    if (std::exchange(last, origin) == origin) return;
    context_.origins.report(origin, Use::Abandoned, [] { return std::vector<SourceLocation>(); });
  });
}

bool HostWork::isHosts(Address address) const {
  if (!services_.memory().isDeviceAddress(address)) return true;
  const auto region = context_.global.share(address);
  return region && region->isHostVisible();
}

void HostWork::submitted(const WorkEvent& work) {
  if (work.kind != WorkKind::Copy || !isHosts(work.destination.address) ||
      isHosts(work.source.address)) {
    return;
  }
  HostStack stack = stackOf(work, services_);
  const std::lock_guard lock(mutex_);
  stacks_[work.id] = std::move(stack);
}

void HostWork::begins(const WorkEvent& work) {
  if (work.kind == WorkKind::Copy) copy(work);
  if (work.kind == WorkKind::Fill) define(work.destination);
  for (const WordStep& word : work.words) {
    if (!word.waits) define({word.address, word.bytes});
  }
  // A graph's allocation keeps its address from one launch to the next, but not its contents.
  if (work.kind != WorkKind::Allocate || !context_.checksMemory) return;
  if (const auto region = context_.global.share(work.destination.address))
    region->bytes.forget(0, region->bytes.size());
}

void HostWork::ends(const WorkEvent& work) {
  for (const Operand& operand : work.operands) {
    if (operand.use != OperandUse::Write && context_.checksMemory) read(work, operand);
    if (operand.use != OperandUse::Read) define(operand.box);
  }
  if (work.kind != WorkKind::Copy) return;
  const std::lock_guard lock(mutex_);
  stacks_.erase(work.id);
}

void HostWork::define(const Box& box) {
  const auto region = context_.global.share(box.address);
  if (!region || region->bytes.isComplete()) return;
  forEachRow(box, [&](std::uint64_t y, std::uint64_t z) {
    const std::uint64_t offset = box.row(y, z) - region->address;
    region->bytes.define(offset, offset + box.width);
  });
}

// Values are not followed through a library, so to read one there is to use it.
void HostWork::read(const WorkEvent& work, const Operand& operand) {
  const auto region = context_.global.share(operand.box.address);
  if (!region || region->isHostVisible() || region->bytes.isComplete()) return;
  const std::optional<std::uint64_t> offset = firstUndefined(*region, operand.box);
  const auto allocation = services_.memory().atOrBefore(operand.box.address);
  if (!offset || !allocation || allocation->origin == AllocationOrigin::Shared) return;
  Finding finding =
      findingInHost(operand.name, services_.locate({work.addedAt.begin(), work.addedAt.end()}));
  finding.kind = "uninitialized";
  finding.message = fmt::format("{} reads an uninitialised value in {}, from {}", work.call,
                                operand.name, AddressExplainer(services_).describe(*allocation));
  finding.notes = {fmt::format("the first is at offset {}", *offset)};
  addLocations(finding, inRole(services_.locate(allocation->allocatedAt), "allocated"));
  addHostLineHint(finding);
  services_.findings().report(std::move(finding));
}

void HostWork::copy(const WorkEvent& work) {
  const Box &from = work.source, &to = work.destination;
  const auto source = context_.global.share(from.address);
  if (!source || source->isHostVisible()) return define(to);
  if (isHosts(to.address)) return copyToHost(work, *source);
  const auto destination = context_.global.share(to.address);
  if (!destination) return;
  forEachRow(to, [&](std::uint64_t y, std::uint64_t z) {
    destination->bytes.copy(to.row(y, z) - destination->address, source->bytes,
                            from.row(y, z) - source->address, to.width);
  });
}

void HostWork::copyToHost(const WorkEvent& work, const Region& source) {
  ++context_.copiesToHost;
  const auto locate = [&] {
    HostStack stack(work.addedAt.begin(), work.addedAt.end());
    if (const std::lock_guard lock(mutex_); stacks_.contains(work.id)) stack = stacks_[work.id];
    return inRole(services_.locate(stack), "copy");
  };
  OriginId last = kNoOrigin;
  const std::function report = [&](OriginId origin) {
    if (std::exchange(last, origin) != origin)
      context_.origins.report(origin, Use::CopyToHost, locate, work.call);
  };
  forEachRow(work.source, [&](std::uint64_t y, std::uint64_t z) {
    const std::uint64_t offset = work.source.row(y, z) - source.address;
    source.bytes.forEachComputed(offset, offset + work.source.width, report);
  });
}

}  // namespace ocelot::trace::init
