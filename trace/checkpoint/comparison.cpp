#include "trace/checkpoint/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "support/text.h"
#include "trace/checkpoint/elements.h"

namespace ocelot::checkpoint {
namespace {

constexpr std::size_t kElementsShown = 10, kBuffersShown = 10;

std::uint64_t wordAt(const std::byte* place, std::size_t size) {
  std::uint64_t word = 0;
  std::memcpy(&word, place, size);
  return word;
}

// The first parameter that is a pointer into the buffer.
std::optional<std::size_t> parameterFor(const Buffer& buffer, const LaunchSetup& setup) {
  for (std::size_t index = 0; index < setup.parameterLayout.size(); ++index) {
    const auto [offset, size] = setup.parameterLayout[index];
    if (size == sizeof(Address) &&
        wordAt(&setup.parameters[offset], size) - buffer.address < buffer.size) {
      return index;
    }
  }
  return std::nullopt;
}

std::string_view nameOf(AllocationKind kind) {
  switch (kind) {
    case AllocationKind::Managed: return "managed memory";
    case AllocationKind::Pinned: return "pinned memory";
    case AllocationKind::Registered: return "registered memory";
    case AllocationKind::Constant: return "constant memory";
    case AllocationKind::Heap: return "the kernels' heap";
    default: return "device memory";
  }
}

// The elements of one buffer that are not as expected.
class Differences {
 public:
  // A guessed type may be wrong, so what looks like a small integer must be exactly equal.
  Differences(const ElementType& type, bool guessed, Tolerance tolerance)
      : type_(type), guessed_(guessed), tolerance_(tolerance) {}

  void compare(MemoryRange range, const std::byte* expected, const std::byte* found) {
    for (std::uint64_t at = 0; at < range.size; at += type_.bytes) {
      const std::size_t size = std::min<std::uint64_t>(type_.bytes, range.size - at);
      const std::uint64_t wanted = wordAt(expected + at, size), got = wordAt(found + at, size);
      if (wanted == got || isClose(wanted, got) || ++count_ > kElementsShown) continue;
      examples_.push_back(fmt::format("  [{}] expected {}, got {}",
                                      (range.offset + at) / type_.bytes, type_.show(wanted),
                                      type_.show(got)));
    }
  }

  void report(const std::string& buffer, std::vector<std::string>& lines) const {
    if (count_ == 0) return;
    lines.push_back(fmt::format("{}: {} {}", buffer,
                                counted(count_, fmt::format("{} element", type_.name)),
                                count_ == 1 ? "differs" : "differ"));
    if (largest_.absolute > 0) {
      lines.back() += fmt::format(", by up to {:.3g} (relatively {:.3g})", largest_.absolute,
                                  largest_.relative);
    }
    lines.insert(lines.end(), examples_.begin(), examples_.end());
    if (count_ > kElementsShown) lines.emplace_back("  ...");
  }

 private:
  bool isClose(std::uint64_t wantedBits, std::uint64_t gotBits) {
    if (type_.kind != ElementType::Kind::Float) return false;
    if (guessed_ && !(type_.isNormalOrZero(wantedBits) && type_.isNormalOrZero(gotBits)))
      return false;
    const bool tolerant = tolerance_.relative > 0 || tolerance_.absolute > 0;
    const double wanted = type_.valueOf(wantedBits), got = type_.valueOf(gotBits);
    if (!std::isfinite(wanted) || !std::isfinite(got)) {
      return tolerant && std::isnan(wanted) && std::isnan(got);
    }
    const double gap = std::abs(wanted - got), scale = std::max(std::abs(wanted), std::abs(got));
    if (tolerant && gap <= tolerance_.absolute + tolerance_.relative * scale) return true;
    largest_ = {std::max(largest_.relative, gap > 0 ? gap / scale : 0),
                std::max(largest_.absolute, gap)};
    return false;
  }

  const ElementType& type_;
  const bool guessed_;
  const Tolerance tolerance_;
  Tolerance largest_;
  std::uint64_t count_ = 0;
  std::vector<std::string> examples_;
};

// Finds the type of a buffer's elements, which only one that differs needs.
class Typing {
 public:
  Typing(const CheckpointFile& file, const ReplayOptions& options)
      : file_(file), options_(options) {}

  Differences differencesFor(const Buffer& buffer) {
    const LaunchSetup& setup = file_.checkpoint().setup;
    const ElementType* type = elementTypeNamed(options_.elementType);
    if (type == nullptr) {
      const std::vector<const ElementType*> pointees = pointeeTypes(setup.kernel);
      const std::optional<std::size_t> parameter = parameterFor(buffer, setup);
      if (parameter && pointees.size() == setup.parameterLayout.size()) type = pointees[*parameter];
    }
    if (type != nullptr) return {*type, false, options_.tolerance};
    if (guess_ == nullptr) guess_ = &guessElementType(file_.kernelText(), setup.kernel);
    return {*guess_, true, options_.tolerance};
  }

 private:
  const CheckpointFile& file_;
  const ReplayOptions& options_;
  const ElementType* guess_ = nullptr;
};

void compareContents(const CheckpointFile& file, const Buffer& buffer, const std::byte* bytes,
                     Typing& typing, std::vector<std::string>& lines) {
  std::optional<Differences> differences;
  Bytes expected;
  for (const Piece& piece : buffer.pieces) {
    file.read(piece.after, piece.size(), expected);
    const std::byte* next = expected.data();
    for (const MemoryRange& range : piece.ranges) {
      const std::byte* const wanted = std::exchange(next, next + range.size);
      if (std::memcmp(wanted, bytes + range.offset, range.size) == 0) continue;
      if (!differences) differences.emplace(typing.differencesFor(buffer));
      differences->compare(range, wanted, bytes + range.offset);
    }
  }
  if (differences) differences->report(describe(buffer, file.checkpoint().setup), lines);
}

}  // namespace

std::string describe(const Buffer& buffer, const LaunchSetup& setup) {
  const std::optional<std::size_t> parameter = parameterFor(buffer, setup);
  const std::string role = !buffer.name.empty() ? printable(demangle(buffer.name)) + ", "
                           : parameter          ? fmt::format("parameter {}, ", *parameter + 1)
                                                : "";
  return fmt::format("{}{} of {} at {:#x}", role, counted(buffer.size, "byte"), nameOf(buffer.kind),
                     buffer.address);
}

Comparison::Comparison(const CheckpointFile& file, const ReplayOptions& options)
    : file_(file), options_(options) {
  for (const Buffer& buffer : file.checkpoint().buffers) {
    // Which of several aliases gets the pieces depends on the order of the accesses.
    if (buffer.aliasOf != 0) continue;
    std::vector<MemoryRange>& ranges = recorded_[buffer.address];
    for (const Piece& piece : buffer.pieces) {
      ranges.insert(ranges.end(), piece.ranges.begin(), piece.ranges.end());
    }
  }
}

std::vector<Comparison::Part> Comparison::unrecordedParts(const MemoryPiece& piece) const {
  const auto buffer = recorded_.find(piece.buffer);
  if (buffer == recorded_.end()) return {};
  const std::vector<MemoryRange>& recorded = buffer->second;
  std::vector<Part> parts;
  std::uint64_t position = 0;
  for (const MemoryRange& range : piece.ranges) {
    auto next = std::ranges::upper_bound(recorded, range.offset, {}, &MemoryRange::end);
    for (std::uint64_t at = range.offset; at < range.end(); at = next++->end()) {
      const bool last = next == recorded.end() || next->offset >= range.end();
      const std::uint64_t end = last ? range.end() : next->offset;
      if (at < end) parts.push_back({{at, end - at}, position + at - range.offset});
      if (last) break;
    }
    position += range.size;
  }
  return parts;
}

void Comparison::before(const MemoryPiece& piece) {
  if (unrecordedParts(piece).empty() || isZero(piece.bytes)) return;
  const std::lock_guard lock(mutex_);
  originals_[{piece.buffer, piece.ranges.front().offset}].assign(piece.bytes.begin(),
                                                                 piece.bytes.end());
}

void Comparison::after(const MemoryPiece& piece) {
  const auto original = originals_.find({piece.buffer, piece.ranges.front().offset});
  const bool wasZero = original == originals_.end();
  for (const auto [range, position] : unrecordedParts(piece)) {
    if (wasZero && isZero(piece.bytes.subspan(position, range.size))) continue;
    for (std::uint64_t at = position; at < position + range.size; ++at) {
      if (piece.bytes[at] == (wasZero ? std::byte{0} : original->second[at])) continue;
      Stray& stray = strays_[piece.buffer];
      if (stray.bytes++ == 0) stray.firstOffset = range.offset + at - position;
    }
  }
}

std::vector<std::string> Comparison::differences(
    const std::function<const std::byte*(const Buffer&)>& bytesOf) {
  const LaunchSetup& setup = file_.checkpoint().setup;
  Typing typing(file_, options_);
  std::vector<std::string> lines;
  std::size_t differing = 0;
  for (const Buffer& buffer : file_.checkpoint().buffers) {
    if (buffer.lifetime == Lifetime::FreedEarlier) continue;
    const std::size_t earlier = lines.size();
    const std::byte* const bytes = bytesOf(buffer);
    if ((bytes == nullptr) != (buffer.lifetime == Lifetime::Freed)) {
      lines.push_back(describe(buffer, setup) + (bytes != nullptr ? ": it should have been freed"
                                                                  : ": it should be allocated"));
    } else if (bytes != nullptr) {
      compareContents(file_, buffer, bytes, typing, lines);
    }
    if (const auto stray = strays_.find(buffer.address); stray != strays_.end()) {
      lines.push_back(
          fmt::format("{}: {} changed that the original launch did not touch, from offset {}",
                      describe(buffer, setup), counted(stray->second.bytes, "byte"),
                      stray->second.firstOffset));
    }
    if (lines.size() > earlier && ++differing > kBuffersShown) lines.resize(earlier);
  }
  if (differing > kBuffersShown) {
    lines.push_back(fmt::format("and {}", counted(differing - kBuffersShown, "more buffer")));
  }
  return lines;
}

}  // namespace ocelot::checkpoint
