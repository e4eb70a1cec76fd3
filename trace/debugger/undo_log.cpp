#include "trace/debugger/undo_log.h"

#include <algorithm>
#include <utility>

namespace ocelot::debugger {
namespace {

constexpr std::uint64_t kPageBytes = 4096;

}  // namespace

UndoLog::Page* UndoLog::pageAt(Address address) {
  if (latest_ != nullptr && latest_->holds(address)) return latest_;
  const std::uint64_t number = address / kPageBytes;
  for (auto [page, end] = pages_.equal_range(number); page != end; ++page) {
    if (page->second.holds(address)) return &page->second;
  }
  const std::optional<Allocation> owner = memory_.atOrBefore(address);
  if (!owner || address - owner->address >= owner->size) return nullptr;
  Page page{std::max(number * kPageBytes, owner->address)};
  page.bytes.resize(std::min((number + 1) * kPageBytes, owner->address + owner->size) - page.begin);
  if (!launch_.read({}, page.begin, page.bytes)) return nullptr;
  page.isWritten.resize(page.bytes.size());
  bytes_ += page.bytes.size();
  return &pages_.emplace(number, std::move(page))->second;
}

void UndoLog::save(Address begin, Address end) {
  while (begin < end && isComplete() && (latest_ = pageAt(begin)) != nullptr) {
    const Address next = std::min<Address>(end, latest_->begin + latest_->bytes.size());
    const auto first = latest_->isWritten.begin() + std::ptrdiff_t(begin - latest_->begin);
    std::fill(first, first + std::ptrdiff_t(next - begin), true);
    begin = next;
  }
}

void UndoLog::saveArrays() {
  if (std::exchange(hasArrays_, true)) return;
  for (auto each = memory_.after(0); each; each = memory_.after(each->address)) {
    if (each->origin == AllocationOrigin::Array && !each->freed)
      save(each->address, each->address + each->size);
  }
}

void UndoLog::restore() const {
  for (const auto& [number, page] : pages_) {
    const auto all = page.isWritten.begin(), end = page.isWritten.end();
    for (auto first = all; (first = std::find(first, end, true)) != end;) {
      const auto last = std::find(first, end, false);
      launch_.write({}, page.begin + (first - all),
                    std::span(page.bytes).subspan(first - all, last - first));
      first = last;
    }
  }
}

}  // namespace ocelot::debugger
