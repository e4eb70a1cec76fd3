#include "trace/stream_checker/history.h"

#include <algorithm>

namespace ocelot::trace {
namespace {

// For each page. They keep time and memory linear; the oldest entries go first.
constexpr std::size_t kMostEntries = 64;
constexpr std::ptrdiff_t kMostEntriesWithBits = 16;

// Whether whatever conflicts with the earlier use, or hears it, does so with the later one too.
bool standsFor(Use later, Use earlier) {
  return later == earlier || (later == Use::Write && earlier < Use::Poll);
}

}  // namespace

void History::forEachUnordered(const Work& work, const Touch& touch, const Visit& visit) const {
  const auto found = pages_.find(touch.page);
  if (found == pages_.end()) return;
  for (const Entry& entry : found->second) {
    const bool bothRead = entry.touch.use == Use::Read && touch.use == Use::Read;
    if (bothRead || entry.work->isOrderedWith(work)) continue;
    if (const std::optional<unsigned> offset = touch.bytes.firstInCommon(entry.touch.bytes)) {
      visit({entry.work, entry.touch.use, entry.touch.siteOf(*offset)}, *offset);
    }
  }
}

void History::add(const std::shared_ptr<const Work>& work, Touch touch) {
  std::vector<Entry>& entries = pages_[touch.page];
  std::erase_if(entries, [&](const Entry& entry) {
    return standsFor(touch.use, entry.touch.use) && entry.work->precedes(*work) &&
           touch.bytes.contains(entry.touch.bytes);
  });
  const auto hasBits = [](const Entry& entry) { return entry.touch.bytes.hasBits(); };
  if (touch.bytes.hasBits() && std::ranges::count_if(entries, hasBits) == kMostEntriesWithBits) {
    entries.erase(std::ranges::find_if(entries, hasBits));
  } else if (entries.size() == kMostEntries) {
    entries.erase(entries.begin());
  }
  entries.push_back({work, std::move(touch)});
}

void History::forget(Address begin, Address end) {
  if (pages_.empty()) return;
  forEachPage(begin, end, [&](Address page, unsigned, unsigned) { pages_.erase(page); });
}

// A new table, because clearing takes as long as the table ever was large.
void History::clear() {
  if (!pages_.empty()) pages_ = decltype(pages_)();
}

}  // namespace ocelot::trace
