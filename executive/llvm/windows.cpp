#include "executive/llvm/windows.h"

#include <algorithm>

#include "executive/emulated/machine/block.h"

namespace ocelot::jit {
namespace {

using emulated::Bounds;

constexpr std::uint64_t kHalfWindow = std::uint64_t{1} << 29;

// `bytes` is where `begin` is kept.
Window between(const WindowUse& use, Address begin, Address end, std::byte* bytes) {
  const Address first = executive::alignUp(begin, use.alignment);
  if (first + use.extent > end) return {};
  return {first, end - first - use.extent + 1,
          bytes != nullptr ? bytes + (first - begin) : nullptr};
}

Window sharedWindow(const WindowUse& use, const emulated::Warp& warp, Address origin) {
  const Bounds& bounds = warp.bounds[use.objects.shared];
  return between(use, origin + bounds.begin, origin + bounds.begin + bounds.size,
                 warp.shared + bounds.begin);
}

// What `alloca` adds differs between warps, and is left to the interpreter.
Window localWindow(const WindowUse& use, const emulated::Warp& warp) {
  const Bounds bounds = use.objects.local != emulated::kAnyLocal
                            ? warp.bounds[use.objects.local]
                            : Bounds{0, warp.kernelFrame.function->local.variableBytes};
  return between(use, bounds.begin, bounds.begin + bounds.size, nullptr);
}

Window globalWindow(const WindowUse& use, const emulated::Warp& warp, Address address) {
  const executive::PageTable::Entry& entry = warp.pages->at(address);
  const Bounds& bounds = warp.bounds[use.objects.global];
  if (entry.locate(address, 1, use.writes) == nullptr || !bounds.hold(address, 1)) return {};
  const Address begin =
      std::max({entry.begin, bounds.begin, address - std::min(address, kHalfWindow)});
  const Address end = std::min({entry.begin + (use.writes ? entry.writableSize : entry.size),
                                bounds.begin + bounds.size, address + kHalfWindow});
  return between(use, begin, end, entry.bytes + (begin - entry.begin));
}

}  // namespace

Window windowAround(const WindowUse& use, const emulated::Warp& warp, Address address) {
  if (use.space == Space::Local) return localWindow(use, warp);
  if (use.space == Space::Shared) return sharedWindow(use, warp, 0);
  const bool isShared =
      use.space == Space::Generic && executive::inWindow(address, executive::kSharedWindow);
  return isShared ? sharedWindow(use, warp, executive::kSharedWindow)
                  : globalWindow(use, warp, address);
}

}  // namespace ocelot::jit
