// A thread's stack as the user sees it, with inlined calls as frames, and the variables there.
#pragma once

#include <unordered_map>

#include "ocelot/trace/stepping.h"
#include "trace/debugger/symbols.h"
#include "trace/debugger/value.h"

namespace ocelot::debugger {

// Says that all of an instruction's inlined calls are frames. With a lower level, the thread is
// shown as about to enter the call at that level.
inline constexpr unsigned kInnermost = ~0U;

struct NamedValue {
  std::string name;
  Value value;
};

// One call of a function, perhaps an inlined one. Threads that came the same way have equal ones.
struct Activation {
  const Function* function = nullptr;
  unsigned depth = 0, level = 0;
  std::uint32_t instance = 0;

  bool operator==(const Activation&) const = default;
};

struct Frame {
  HeldLaunch* launch;
  ThreadId thread;
  const Function* function;
  std::uint32_t instruction;
  unsigned call;   // From the innermost.
  unsigned depth;  // From the kernel.
  unsigned level;  // In the instruction's places.

  const Place& place() const { return function->placesOf(instruction)[level]; }
  Activation activation() const { return {function, depth, level, place().instance}; }
  // The parameters in order, or else the local variables, those of the innermost block first.
  std::vector<NamedValue> variables(bool parameters) const;
  // A variable, a member of `this`, an enumerator, or one of threadIdx and its like.
  std::optional<Value> find(std::string_view name) const;
  std::optional<Value> findRegister(std::string_view name) const;  // Without the %.
  std::vector<NamedValue> registers() const;                       // By name.
};

// The functions of a process's kernels, by what events call them.
using Listings = std::unordered_map<const FunctionListing*, const Function*>;

// The innermost first. Empty if the thread is not there.
std::vector<Frame> framesOf(HeldLaunch& launch, const Listings& listings, const ThreadId& thread,
                            unsigned level = kInnermost);

}  // namespace ocelot::debugger
