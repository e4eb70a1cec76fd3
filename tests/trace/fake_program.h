// Stands in for a program and its device, so that a checker can be given events directly.
#pragma once

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "ocelot/trace.h"

namespace ocelot::trace {

inline constexpr Address kArena = 0x5500'0000'0000;
inline constexpr Address kLive = kArena + 0x100000, kFreed = kLive + 0x100000,
                         kTable = kFreed + 0x100000;

inline HostStack stackAt(std::uintptr_t line) { return {reinterpret_cast<void*>(line)}; }

// A program whose host stacks are line numbers in main.cu, with 0 for code built without -g.
struct World final : GeneratorServices, FindingSink, MemoryMap {
  std::vector<Allocation> allocations{
      {.address = kLive, .size = 512, .allocatedAt = stackAt(21)},
      {kFreed, 64, AllocationKind::Device, "", true, stackAt(0), stackAt(30)},
      {kTable, 48, AllocationKind::Constant, "_ZN2ns5tableE"}};
  std::vector<Finding> reported;
  std::atomic<int> previews = 0;

  void report(Finding finding) override { reported.push_back(finding); }
  void preview(Finding) override { ++previews; }
  FindingSink& findings() override { return *this; }
  const MemoryMap& memory() const override { return *this; }
  HostStack hostStack() const override { return stackAt(40); }
  std::vector<SourceLocation> locate(const HostStack& stack) const override {
    if (stack.empty()) return {};
    const int line = static_cast<int>(reinterpret_cast<std::uintptr_t>(stack[0]));
    return {{line == 0 ? "" : "/src/main.cu", line, 0, "main"}};
  }
  std::optional<Allocation> atOrBefore(Address address) const override {
    std::optional<Allocation> last;
    for (const Allocation& allocation : allocations) {
      if (allocation.address <= address) last = allocation;
    }
    return last;
  }
  std::optional<Allocation> after(Address address) const override {
    const auto next = std::ranges::upper_bound(allocations, address, {}, &Allocation::address);
    return next == allocations.end() ? std::nullopt : std::optional(*next);
  }
  bool isDeviceAddress(Address address) const override { return address >> 32 == kArena >> 32; }
};

struct Store final : InstructionInfo {
  explicit Store(std::vector<SourceLocation> lines = {{"/src/main.cu", 10}})
      : chain(std::move(lines)) {}
  std::string_view function() const override { return "_Z4fillPi"; }
  std::uint32_t index() const override { return 0; }
  std::string_view opcode() const override { return "st"; }
  std::string text() const override { return "st.u32 [%rd1], %r1;"; }
  std::vector<SourceLocation> sourceChain() const override { return chain; }
  const FunctionListing& listing() const override { throw std::logic_error("not listed"); }
  std::vector<SourceLocation> chain;
};

}  // namespace ocelot::trace
