#include "executive/llvm/stepping/shadow_stack.h"

#include <functional>

#include "support/diagnostics.h"

namespace ocelot::jit::stepping {
namespace {

// gdb runs the host functions that the user calls on it too.
constexpr std::size_t kStackBytes = std::size_t{8} << 20;

ShadowStack* moving = nullptr;

}  // namespace

void ShadowStack::start(const ShadowHead& head) {
  if (!memory_) memory_ = executive::mapSparse(kStackBytes);
  getcontext(&own_);
  own_.uc_stack = {.ss_sp = memory_.get(), .ss_size = kStackBytes};
  own_.uc_link = nullptr;
  // On x86-64, glibc passes whole pointers.
  makecontext(&own_, reinterpret_cast<void (*)()>(head.thread), 1, Wait{wait});
  make({}, 0);
}

bool ShadowStack::make(const Move& move, std::size_t depth) {
  moving = this;
  move_ = &move;
  swapcontext(&interpreter_, &own_);
  return this->depth() == depth;
}

[[gnu::force_align_arg_pointer]] const Move* ShadowStack::wait(const NativeFrame* frame,
                                                               Code returnAddress) {
  ShadowStack& self = *moving;
  const bool isDeeper = frame != nullptr && std::less{}(frame, self.waiting_.caller);
  if (isDeeper && self.move_->callee == nullptr) {
    printError("gdb cannot call a device function");
    __builtin_trap();  // gdb then takes the call back.
  }
  self.waiting_ = {frame, returnAddress};
  swapcontext(&self.own_, &self.interpreter_);
  return self.move_;
}

std::size_t ShadowStack::depth() const {
  std::size_t count = 0;
  for (const NativeFrame* frame = waiting_.caller; frame != nullptr; frame = frame->caller) ++count;
  return count;
}

bool ShadowStack::isAwaited() const {
  for (const NativeFrame* frame = &waiting_; frame != nullptr; frame = frame->caller) {
    if (hasBreakpoint(frame->returnAddress)) return true;
  }
  return false;
}

}  // namespace ocelot::jit::stepping
