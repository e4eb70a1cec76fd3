#pragma once

#include <deque>
#include <map>

#include "executive/llvm/stepping/shadow_stack.h"
#include "executive/llvm/stepping/shadows.h"
#include "executive/llvm/stepping/thread_copy.h"

namespace ocelot::jit::stepping {

// Null for a function that has no source lines.
using FunctionsByListing = std::map<const FunctionListing*, const LoadedFunction*>;

// The one CUDA thread that gdb sees. It has a native frame for each of the thread's calls that has
// a shadow, and is moved to wherever the interpreter has brought the thread.
class ShadowThread {
 public:
  explicit ShadowThread(const FunctionsByListing& functions) : functions_(functions) {}

  void become(HeldLaunch& launch, const ThreadId& thread);
  // gdb may stop in each of these. They give whether it is stepping, and so wants the next move.
  bool arrive() { return moveTo(&SiteCode::arrive); }
  bool trap() { return moveTo(&SiteCode::trap); }
  // The thread is about to return from its innermost function, which has a shadow.
  bool leave() { return moveTo(&SiteCode::leave); }

  const ThreadId& id() const { return thread_; }

 private:
  struct Frame {
    const LoadedFunction& function;
    const InstructionInfo* instruction = nullptr;
    unsigned call = 0;                          // As HeldLaunch counts.
    std::vector<const void*> variables;         // Their addresses, for the native frame.
    std::vector<std::vector<std::byte>> rooms;  // For those that are not in memory.

    const SiteCode& site() const { return function.siteOf(instruction->index()); }
  };

  bool moveTo(Code SiteCode::* target);
  void findFrames();
  void showVariables(Frame& frame, ThreadCopy& copy);
  void showGlobals(ThreadCopy& copy);
  Move returning(const Frame& frame);

  const FunctionsByListing& functions_;
  ShadowStack stack_;
  HeldLaunch* launch_ = nullptr;
  ThreadId thread_;
  std::deque<Frame> frames_;  // The outermost first.
  std::array<Dim3, kBuiltIns> builtIns_;
  std::map<const ptx::debug::SourceVariable*, std::vector<std::byte>> globalRooms_;
  std::vector<std::byte> result_;
};

}  // namespace ocelot::jit::stepping
