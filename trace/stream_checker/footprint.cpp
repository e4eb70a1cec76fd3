#include "trace/stream_checker/footprint.h"

#include <algorithm>

namespace ocelot::trace {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
// Each allocation may need a table of its own, so a long program must not keep them all.
constexpr std::size_t kMostKeptTables = 512;

// Workers that meet here may lose some bits, and a finding then names a neighbouring instruction.
void addLoosely(std::atomic<std::uint64_t>& word, std::uint64_t bits) {
  word.store(word.load(kRelaxed) | bits, kRelaxed);
}

}  // namespace

void Footprint::Marks::claim(unsigned begin, unsigned end, const Site* site) {
  if (const Site* none = nullptr;
      firstSite == nullptr && firstSite.compare_exchange_strong(none, site))
    return;
  for (Claim& claim : claims) {
    const Site* owner = claim.site.load(kRelaxed);
    if (owner == nullptr && claim.site.compare_exchange_strong(owner, site)) owner = site;
    if (owner != site) continue;
    const unsigned first = begin / kWordBits, last = (end - 1) / kWordBits;
    addLoosely(claim.words, bitsOfWord(0, first, last + 1));
    addLoosely(claim.bits, first == last ? bitsOfWord(first, begin, end) : ~std::uint64_t{0});
    return;
  }
}

template <class Table>
Table& Footprint::tableAt(std::atomic<Table*>& slot) {
  if (Table* const table = slot.load(std::memory_order_acquire)) return *table;
  const std::lock_guard lock(mutex_);
  if (slot == nullptr) {
    const auto table = std::make_shared<Table>();
    tables_.push_back(table);
    slot = table.get();
  }
  return *slot;
}

std::atomic<Footprint::Marks*>& Footprint::slotOf(Address page, Use use) {
  Middle& middle = tableAt(root_[indexInRoot(page)]);
  return tableAt(middle[indexInMiddle(page)])[indexInLeaf(page, use)];
}

Footprint::Marks& Footprint::create(Address page, Use use) {
  auto marks = std::make_unique<Marks>();
  marks->page = page;
  marks->use = use;
  if (Marks* other = nullptr; !slotOf(page, use).compare_exchange_strong(other, marks.get())) {
    return *other;
  }
  marks->next = newest_.exchange(marks.get());
  return *marks.release();
}

bool Footprint::overlaps(const Touch& touch, Use use) const {
  const Marks* const marks = find(touch.page, use);
  if (marks == nullptr) return false;
  for (unsigned word = touch.bytes.firstWord(); word <= touch.bytes.lastWord(); ++word) {
    if ((marks->bytes[word] & touch.bytes.word(word)) != 0) return true;
  }
  return false;
}

Touches Footprint::take() {
  Touches touches;
  std::array<std::optional<ByteSet>, kUses> last;
  for (const Marks* marks = newest_; marks != nullptr; marks = marks->next) {
    PageBits bits;
    std::ranges::transform(marks->bytes, bits.begin(),
                           [](const auto& word) { return word.load(kRelaxed); });
    std::optional<ByteSet>& similar = last[static_cast<unsigned>(marks->use)];
    similar = ByteSet(bits, similar ? &*similar : nullptr);
    Touch touch{marks->page, marks->use, *similar, marks->firstSite};
    for (const Marks::Claim& claim : marks->claims) {
      if (claim.site != nullptr) touch.otherSites.push_back({claim.site, claim.words, claim.bits});
    }
    touches.push_back(std::move(touch));
  }
  clear();
  std::ranges::reverse(touches);
  return touches;
}

void Footprint::clear() {
  for (Marks* next = newest_.exchange(nullptr); next != nullptr;) {
    const std::unique_ptr<Marks> marks(next);
    slotOf(marks->page, marks->use).store(nullptr, kRelaxed);
    next = marks->next;
  }
  if (tables_.size() <= kMostKeptTables) return;
  for (std::atomic<Middle*>& middle : root_) middle.store(nullptr, kRelaxed);
  tables_.clear();
}

}  // namespace ocelot::trace
