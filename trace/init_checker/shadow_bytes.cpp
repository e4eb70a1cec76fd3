#include "trace/init_checker/shadow_bytes.h"

#include <cstdlib>
#include <new>
#include <utility>

namespace ocelot::trace::init {
namespace {

constexpr unsigned kTagBytes = 4;
constexpr auto kRelaxed = std::memory_order_relaxed;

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

void ShadowBytes::setTag(std::uint64_t offset, const Taint& taint) {
  const std::uint32_t old = tagAt(offset), flag = 1U << offset % kTagBytes;
  const std::uint32_t flags = (old & lowBits(kTagBytes) & ~flag) | (taint.computed ? flag : 0);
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

Taint ShadowBytes::load(std::uint64_t offset, unsigned bytes) const {
  Taint taint;
  if (isDefined(offset, offset + bytes)) return taint;
  for (unsigned i = 0; i < bytes; ++i) {
    if (isDefined(offset + i)) continue;
    const std::uint32_t tag = tagAt(offset + i);
    taint = taint | Taint{std::uint64_t{0xff} << 8 * i, tag >> kTagBytes,
                          (tag >> (offset + i) % kTagBytes & 1) != 0};
  }
  return taint;
}

void ShadowBytes::store(std::uint64_t offset, unsigned bytes, const Taint& taint) {
  if (!taint) return define(offset, offset + bytes);
  for (std::uint64_t at = offset; at < std::min(offset + bytes, size_); ++at) {
    const auto undefined = static_cast<std::uint8_t>(taint.bits >> 8 * (at - offset));
    const std::uint64_t bit = std::uint64_t{1} << at % 64;
    if (taint.computed ? undefined != 0 : undefined == 0xff) {
      setTag(at, taint);
      undefineIn(at / 64, bit);
    } else {
      defineIn(at / 64, bit);
    }
  }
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
