// LLVM registers destructors for its statics as it loads and as it works, so `exit` on another
// thread would run them before any handler of ours, under the work in progress. They are dropped.
#pragma once

namespace ocelot::jit {

// The statics that LLVM makes on this thread while one lives are never destroyed, nor those that it
// makes as it loads. If the application shares this LLVM, its own calls are left alone.
class LastingStatics {
 public:
  LastingStatics();
  LastingStatics(const LastingStatics&) = delete;
  LastingStatics& operator=(const LastingStatics&) = delete;
  ~LastingStatics();
};

}  // namespace ocelot::jit
