#include "executive/llvm/stepping/shadow_thread.h"

#include <cstring>
#include <set>

#include "ocelot/trace/listing.h"

namespace ocelot::jit::stepping {
namespace {

using namespace ptx::debug;

constexpr std::uint64_t kWord = sizeof(std::uint64_t), kLargestResult = 1 << 20;

// A bit for each word of a small value that holds more than floating-point numbers.
unsigned integerWords(const TypeTable& types, TypeId id, std::uint64_t offset) {
  const DataType& type = types[stripped(types, id)];
  if (offset >= 2 * kWord || type.size == 0) return 0;
  unsigned words = 0;
  switch (type.kind) {
    case DataType::Kind::Float: return 0;
    case DataType::Kind::Array:
      for (std::uint64_t i = 0; i < std::min(type.count, 2 * kWord); ++i) {
        words |= integerWords(types, type.target, offset + i * types[type.target].size);
      }
      return words;
    case DataType::Kind::Struct:
    case DataType::Kind::Union:
      for (const Member& member : type.members) {
        words |= integerWords(types, member.type, offset + member.offset);
      }
      return words;
    default: return (type.size > kWord ? 3U : 1U) << offset / kWord;
  }
}

}  // namespace

void ShadowThread::become(HeldLaunch& launch, const ThreadId& thread) {
  launch_ = &launch;
  thread_ = thread;
  frames_.clear();
  const LaunchInfo& info = launch.info();
  builtIns_ = {info.block.coordinatesOf(thread.index), thread.block, info.block, info.grid,
               Dim3{kWarpSize}};
}

// Every return was a move, so the frames that there are still stand.
void ShadowThread::findFrames() {
  const std::vector<const InstructionInfo*> stack = launch_->stack(thread_);
  std::size_t depth = 0;
  for (auto call = static_cast<unsigned>(stack.size()); call-- > 0;) {
    const auto found = stack[call] ? functions_.find(&stack[call]->listing()) : functions_.end();
    if (found == functions_.end() || found->second == nullptr) continue;
    if (depth == frames_.size()) frames_.push_back({*found->second});
    frames_[depth].instruction = stack[call];
    frames_[depth++].call = call;
  }
}

void ShadowThread::showVariables(Frame& frame, ThreadCopy& copy) {
  const TypeTable& types = frame.function.module.types;
  std::size_t index = 0;
  for (const Scope& scope : frame.function.plan.scopes) {
    for (const SourceVariable& variable : scope.variables) {
      if (index == frame.variables.size()) {
        frame.variables.emplace_back();
        frame.rooms.emplace_back();
      }
      frame.variables[index] = copy.locate(variable, types[variable.type].size, frame.call,
                                           frame.instruction->index(), frame.rooms[index]);
      ++index;
    }
  }
}

void ShadowThread::showGlobals(ThreadCopy& copy) {
  std::set<const ShadowPlan*> shown;
  for (const Frame& frame : frames_) {
    const ShadowPlan& module = frame.function.module;
    const void** const* const slots = frame.function.head.globals;
    for (std::uint32_t i = shown.insert(&module).second ? 0 : kNone; i < module.globals.size();
         ++i) {
      const SourceVariable& variable = module.globals[i];
      *slots[i] = i < kBuiltIns ? &builtIns_[i]
                                : copy.locate(variable, module.types[variable.type].size,
                                              frame.call, 0, globalRooms_[&variable]);
    }
    for (const auto& [index, location] : frame.function.plan.ownGlobals) {
      *slots[index] = copy.addressOf(location, frame.call);
    }
  }
}

// With the result where the x86-64 calling convention has it.
Move ShadowThread::returning(const Frame& frame) {
  const TypeTable& types = frame.function.module.types;
  const TypeId type = frame.function.plan.scopes.front().result;
  const std::uint64_t size = std::min(types[type].size, kLargestResult);
  Move move{frame.site().leave};
  if (size == 0) return move;
  result_.assign(std::max(size, 2 * kWord), {});
  // A result is the first of a function's variables.
  launch_->read(thread_, launch_->addressOf(thread_, frame.call, 0U).value_or(0),
                std::span(result_).first(size));
  if (size > 2 * kWord) {
    move.results[0] = reinterpret_cast<std::uint64_t>(result_.data());
    return move;
  }
  const unsigned integers = integerWords(types, type, 0);
  std::array<std::uint64_t*, 2> next{&move.results[2], &move.results[0]};
  for (unsigned word = 0; word < 2; ++word) {
    std::memcpy(next[integers >> word & 1]++, &result_[word * kWord], kWord);
  }
  return move;
}

bool ShadowThread::moveTo(Code SiteCode::* target) {
  std::size_t depth = frames_.size();
  findFrames();
  if (frames_.empty()) return false;
  const bool leaves = target == &SiteCode::leave;
  bool inStep = true;
  {
    ThreadCopy copy(*launch_, thread_);
    for (Frame& frame : frames_) showVariables(frame, copy);
    showGlobals(copy);
    if (depth == 0) stack_.start(frames_.front().function.head);
    for (; inStep && depth < frames_.size(); ++depth) {
      const Frame& callee = frames_[depth];
      inStep = stack_.make({depth == 0 ? nullptr : frames_[depth - 1].site().call,
                            callee.function.entry, callee.variables.data()},
                           depth + 1);
    }
    const Frame& frame = frames_.back();
    inStep = inStep && (leaves ? stack_.make(returning(frame), depth - 1)
                               : stack_.make({frame.site().*target}, depth));
  }
  if (!inStep) printWarning("gdb cannot make a device function return; it goes on as it was");
  if (leaves) frames_.pop_back();
  return inStep && !frames_.empty() && stack_.isAwaited();
}

}  // namespace ocelot::jit::stepping
