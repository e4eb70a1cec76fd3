#pragma once

#include <ucontext.h>

#include "executive/llvm/stepping/shadow.h"
#include "executive/memory/mapping.h"

namespace ocelot::jit::stepping {

// Whether gdb has planted a breakpoint there.
inline bool hasBreakpoint(Code code) {
  constexpr std::uint8_t kInt3 = 0xcc;
  return *static_cast<const volatile std::uint8_t*>(code) == kInt3;
}

// Runs shadow code on a stack of its own, which lasts while the interpreter goes on. One at a time
// may make a move.
class ShadowStack {
 public:
  // Forgets the frames that it had.
  void start(const ShadowHead& head);
  // Returns when the code waits again, which should be `depth` calls deep. False if it is not,
  // because the user has made gdb pop frames.
  bool make(const Move& move, std::size_t depth);
  // Whether gdb is stepping: for `next`, `finish` and the like, it plants a breakpoint where a
  // call that is now on this stack will return.
  bool isAwaited() const;

 private:
  static const Move* wait(const NativeFrame* frame, Code returnAddress);
  std::size_t depth() const;

  executive::Mapping memory_;
  ucontext_t own_, interpreter_;
  const Move* move_ = nullptr;
  NativeFrame waiting_{};  // Of the call of `wait`.
};

}  // namespace ocelot::jit::stepping
