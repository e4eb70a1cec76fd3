#include "trace/init_checker/shadow_bytes.h"

#include <cstdlib>
#include <new>
#include <utility>

namespace ocelot::trace::init {
namespace {

constexpr unsigned kTagBytes = 4;
constexpr auto kRelaxed = std::memory_order_relaxed;

// Between four bytes and a bit for each.
std::uint64_t bitsOfBytes(std::uint64_t bytes) { return (bytes * 0x20'4081 & 0x0101'0101) * 0xff; }
std::uint32_t bytesOfBits(std::uint64_t bits) {
  return (bits & 0x0101'0101) * 0x20'4081 >> 21 & 15;
}

// Unlike `new`, calloc leaves the pages of a large array untouched.
template <class T>
T* zeros(std::uint64_t bytes, unsigned bytesEach) {
  void* const array = std::calloc(bytes / bytesEach + 1, sizeof(T));
  if (array == nullptr) throw std::bad_alloc();
  return static_cast<T*>(array);
}

template <class T>
T* regrown(T* old, std::uint64_t oldBytes, std::uint64_t bytes, unsigned bytesEach) {
  T* const array = zeros<T>(bytes, bytesEach);
  std::copy_n(old, oldBytes / bytesEach + 1, array);
  std::free(old);
  return array;
}

}  // namespace

ShadowBytes::ShadowBytes(std::uint64_t size, bool concurrent)
    : size_(size),
      defined_(zeros<std::uint64_t>(size, 64)),
      undefinedCount_(size),
      concurrent_(concurrent) {}

ShadowBytes::~ShadowBytes() {
  std::free(defined_);
  std::free(tags_.load());
}

void ShadowBytes::grow(std::uint64_t size) {
  if (size <= size_) return;
  defined_ = regrown(defined_, size_, size, 64);
  if (tags_ != nullptr) tags_ = regrown(tags_.load(), size_, size, kTagBytes);
  undefinedCount_ += size - size_;
  define(std::exchange(size_, size), size);
}

void ShadowBytes::undefineIn(std::uint64_t index, std::uint64_t bytes) {
  const std::uint64_t present = bytes & ~undefinedIn(index, bytes);
  if (present == 0) return;
  if (concurrent_) {
    std::atomic_ref(defined_[index]).fetch_and(~present, kRelaxed);
    if (isComplete()) undefinedCount_.store(1, kRelaxed);
  } else {
    defined_[index] &= ~present;
    undefinedCount_.store(undefinedCount_.load(kRelaxed) + std::popcount(present), kRelaxed);
  }
}

void ShadowBytes::forget(std::uint64_t begin, std::uint64_t end) {
  forEachWord(begin, end, [this](std::uint64_t index, std::uint64_t bits) {
    undefineIn(index, bits);
    return true;
  });
  std::uint32_t* const tags = tags_.load(std::memory_order_acquire);
  end = std::min(end, size_);
  if (tags != nullptr && begin < end)
    std::fill(tags + begin / kTagBytes, tags + (end - 1) / kTagBytes + 1, 0);
}

std::uint32_t ShadowBytes::tagAt(std::uint64_t offset) const {
  std::uint32_t* const tags = tags_.load(std::memory_order_acquire);
  return tags != nullptr ? std::atomic_ref(tags[offset / kTagBytes]).load(kRelaxed) : 0;
}

void ShadowBytes::setTag(std::uint64_t offset, std::uint32_t bytes, const Taint& taint) {
  const std::uint32_t old = tagAt(offset);
  const std::uint32_t flags = (old & lowBits(kTagBytes) & ~bytes) | (taint.computed ? bytes : 0);
  // A neighbour that is computed keeps its origin, which a report will need.
  const OriginId origin = flags != 0 && !taint.computed ? old >> kTagBytes : taint.origin;
  const std::uint32_t tag = origin << kTagBytes | flags;
  if (tag == old) return;
  if (tags_.load() == nullptr) {
    std::uint32_t *none = nullptr, *const fresh = zeros<std::uint32_t>(size_, kTagBytes);
    if (!tags_.compare_exchange_strong(none, fresh)) std::free(fresh);
  }
  std::atomic_ref(tags_.load()[offset / kTagBytes]).store(tag, kRelaxed);
}

// Calls visit(offset, count, done) for each part of the range that has one tag.
template <class Visit>
void ShadowBytes::forEachPart(std::uint64_t offset, unsigned bytes, Visit visit) const {
  const std::uint64_t end = std::min(offset + bytes, size_);
  for (std::uint64_t at = offset, count = 0; at < end; at += count) {
    count = std::min(kTagBytes - at % kTagBytes, end - at);
    visit(at, count, at - offset);
  }
}

Taint ShadowBytes::load(std::uint64_t offset, unsigned bytes) const {
  Taint taint;
  forEachPart(offset, bytes, [&](std::uint64_t at, std::uint64_t count, std::uint64_t done) {
    const std::uint64_t undefined = undefinedIn(at / 64, lowBits(count) << at % 64) >> at % 64;
    if (undefined == 0) return;
    const std::uint32_t tag = tagAt(at);
    taint = taint | Taint{bitsOfBytes(undefined) << 8 * done, tag >> kTagBytes,
                          (tag >> at % kTagBytes & undefined) != 0};
  });
  return taint;
}

void ShadowBytes::store(std::uint64_t offset, unsigned bytes, const Taint& taint) {
  const std::uint64_t spoiled = taint.computed ? ~wholeBytes(~taint.bits) : wholeBytes(taint.bits);
  forEachPart(offset, bytes, [&](std::uint64_t at, std::uint64_t count, std::uint64_t done) {
    const std::uint32_t undefined = bytesOfBits(spoiled >> 8 * done) & lowBits(count);
    defineIn(at / 64, (lowBits(count) & ~undefined) << at % 64);
    if (undefined == 0) return;
    setTag(at, undefined << at % kTagBytes, taint);
    undefineIn(at / 64, std::uint64_t{undefined} << at % 64);
  });
}

void ShadowBytes::copy(std::uint64_t to, const ShadowBytes& source, std::uint64_t from,
                       std::uint64_t bytes) {
  if (source.isComplete() || source.isDefined(from, from + bytes)) return define(to, to + bytes);
  if (tags_ == nullptr && source.tags_ == nullptr) {
    // There is nothing but bits to move, in pieces that lie in one word on each side.
    for (const std::uint64_t end = std::min(to + bytes, size_); to < end;) {
      const std::uint64_t count = std::min(64 - std::max(to % 64, from % 64), end - to);
      const std::uint64_t inSource = from < source.size_ ? source.size_ - from : 0;
      const std::uint64_t wanted = lowBits(std::min(count, inSource)) << from % 64;
      const std::uint64_t undefined =
          wanted != 0 ? source.undefinedIn(from / 64, wanted) >> from % 64 : 0;
      defineIn(to / 64, (lowBits(count) & ~undefined) << to % 64);
      undefineIn(to / 64, undefined << to % 64);
      to += count;
      from += count;
    }
    return;
  }
  for (std::uint64_t done = 0; done < bytes;) {
    const auto count = static_cast<unsigned>(
        std::min<std::uint64_t>(kTagBytes - (from + done) % kTagBytes, bytes - done));
    store(to + done, count, source.load(from + done, count));
    done += count;
  }
}

void ShadowBytes::forEachComputed(std::uint64_t begin, std::uint64_t end,
                                  const std::function<void(OriginId)>& visit) const {
  if (tags_ == nullptr) return;
  forEachWord(begin, end, [&](std::uint64_t index, std::uint64_t bits) {
    for (std::uint64_t left = undefinedIn(index, bits); left != 0; left &= left - 1) {
      const std::uint64_t offset = index * 64 + std::countr_zero(left);
      const std::uint32_t tag = tagAt(offset);
      if ((tag >> offset % kTagBytes & 1) != 0) visit(tag >> kTagBytes);
    }
    return true;
  });
}

}  // namespace ocelot::trace::init
