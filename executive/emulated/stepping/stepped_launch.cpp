#include "executive/emulated/stepping/stepped_launch.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "executive/emulated/machine/op_search.h"
#include "executive/emulated/services/printing.h"
#include "executive/launch.h"
#include "executive/module.h"
#include "ocelot/trace/generator.h"

namespace ocelot::emulated {
namespace {

using executive::inWindow;

thread_local SteppedLaunch* current = nullptr;

const Group* groupWith(std::span<const Group> groups, unsigned lane) {
  const auto found =
      std::ranges::find_if(groups, [&](const Group& group) { return hasLane(group.lanes, lane); });
  return found != groups.end() ? &*found : nullptr;
}

}  // namespace

bool SteppedLaunch::isWanted(const LaunchState& launch) {
  return launch.hooks.wants(Events::Functions) &&
         steppedCodeOf(launch.code.functions.front()).function != nullptr;
}

SteppedLaunch::SteppedLaunch(LaunchState& launch, std::vector<std::unique_ptr<Cluster>>& clusters)
    : launch_(launch), clusters_(clusters), outer_(std::exchange(current, this)) {}

SteppedLaunch::~SteppedLaunch() { current = outer_; }

void SteppedLaunch::announceStep(const Lanes& lanes, const SteppedFunction& function) {
  if (current == nullptr) return;
  SteppedLaunch& self = *current;
  self.latest_ = {ThreadState::Running, &lanes.warp(), lanes.warp().frame, &lanes.op()};
  self.lanes_ = lanes.active();
  self.function_ = &function;
  if (!self.restarts_) self.announce(std::nullopt);
  if (self.restarts_) self.launch_.abort();
}

void SteppedLaunch::announce(std::optional<std::string_view> failure) {
  const Warp& warp = *latest_.warp;
  const StepEvent event{*this,
                        warp.block->position(),
                        warp.index,
                        lanes_,
                        latest_.op->detail->origin->index(),
                        latest_.frame->depth,
                        failure};
  const auto lock = launch_.hooks.lockIfSerial();
  for (const StepCallback& callback : function_->callbacks) callback(event);
}

bool SteppedLaunch::mayPrint(PrintBuffer& buffer) {
  if (current == nullptr) return true;
  current->output_ = &buffer;
  if (++current->prints_ <= current->mostPrints_) return false;
  current->mostPrints_ = current->prints_;
  return true;
}

bool SteppedLaunch::beginsAgain() {
  const bool failed = launch_.result.status != executive::LaunchStatus::Success;
  if (failed && !restarts_ && latest_.warp != nullptr && !blocks().empty())
    announce(launch_.result.message);
  if (!std::exchange(restarts_, false)) return false;

  launch_.hooks.emit(Events::Launches, &Generator::launchEnds, launch_.info);
  clusters_.clear();
  latest_ = {};
  prints_ = 0;
  launch_.aborted = false;
  launch_.faults = 0;
  launch_.result = {};
  launch_.waits = nullptr;
  launch_.hooks.emit(Events::Launches, &Generator::launchBegins, launch_.info);
  return true;
}

std::string SteppedLaunch::takeOutput() { return output_ != nullptr ? output_->take() : ""; }

std::vector<Dim3> SteppedLaunch::blocks() const {
  std::vector<Dim3> positions;
  for (const std::unique_ptr<Cluster>& cluster : clusters_) {
    for (const Block& block : cluster->blocks) {
      if (block.alive != 0) positions.push_back(block.position());
    }
  }
  return positions;
}

SteppedLaunch::Position SteppedLaunch::find(const ThreadId& thread) const {
  if (thread.index >= launch_.info.block.volume()) return {};
  for (const std::unique_ptr<Cluster>& cluster : clusters_) {
    for (Block& block : cluster->blocks) {
      if (block.alive != 0 && block.position() == thread.block)
        return findInWarp(block.warps[thread.warp()], thread.lane());
    }
  }
  return {};
}

SteppedLaunch::Position SteppedLaunch::findInWarp(Warp& warp, unsigned lane) const {
  using enum ThreadState;
  if (!hasLane(warp.alive, lane)) return {Exited, &warp};
  const bool atBarrier = !hasLane(warp.block->ready, warp.index);
  if (&warp == latest_.warp && hasLane(lanes_, lane) && !atBarrier) return latest_;
  if (const Group* group = groupWith(warp.blocked, lane))
    return {WaitsForLanes, &warp, group->frame, group->pc - 1};

  const Group* waiting = groupWith(std::span(warp.ready).first(warp.readyCount), lane);
  if (waiting == nullptr) waiting = groupWith(warp.yielded, lane);
  Group group = waiting != nullptr ? *waiting : Group{warp.frame, warp.pc};
  // In a function that the host defines, the call stands for the instruction.
  if (!group.frame->function->source) group = {group.frame->caller, group.frame->callSite};
  const DecodedFunction& function = *group.frame->function;
  if (atBarrier) return {AtBarrier, &warp, group.frame, barrierBefore(function, group.pc)};
  const bool unstarted = group.pc == warp.kernelFrame.function->entry;
  return {waiting != nullptr ? Diverged
          : unstarted        ? Unstarted
                             : Ready,
          &warp, group.frame, nextInstruction(function, group.pc)};
}

std::vector<const InstructionInfo*> SteppedLaunch::stack(const ThreadId& thread) const {
  const Position position = find(thread);
  std::vector<const InstructionInfo*> instructions;
  const Op* op = position.op;
  for (const Frame* frame = position.frame; frame != nullptr; frame = frame->caller) {
    instructions.push_back(op->detail->origin);
    op = frame->callSite;
  }
  return instructions;
}

const Frame* SteppedLaunch::frameOf(const ThreadId& thread, unsigned call) const {
  const Position position = find(thread);
  const Frame* frame = position.frame;
  for (; frame != nullptr && call > 0; --call) frame = frame->caller;
  return frame;
}

std::optional<SteppedLaunch::RegisterCell> SteppedLaunch::cellOf(const ThreadId& thread,
                                                                 unsigned call,
                                                                 std::uint32_t index) const {
  const Frame* const frame = frameOf(thread, call);
  if (frame == nullptr || state(thread) == ThreadState::Unstarted) return std::nullopt;
  const SteppedCode code = steppedCodeOf(*frame->function);
  if (index >= code.registers.size()) return std::nullopt;
  return RegisterCell{frame->registers + code.registers[index], code.function->widths[index]};
}

std::optional<std::uint64_t> SteppedLaunch::readRegister(const ThreadId& thread, unsigned call,
                                                         std::uint32_t index) const {
  const auto cell = cellOf(thread, call, index);
  if (!cell) return std::nullopt;
  if (cell->width == Width::Predicate) return hasLane(*at<LaneMask>(cell->row, 0), thread.lane());
  return cell->width == Width::Word ? at<std::uint32_t>(cell->row, 0)[thread.lane()]
                                    : at<std::uint64_t>(cell->row, 0)[thread.lane()];
}

bool SteppedLaunch::writeRegister(const ThreadId& thread, unsigned call, std::uint32_t index,
                                  std::uint64_t value) {
  const auto cell = cellOf(thread, call, index);
  if (!cell) return false;
  if (cell->width == Width::Predicate) {
    LaneMask& mask = *at<LaneMask>(cell->row, 0);
    mask = value != 0 ? mask | laneBit(thread.lane()) : mask & ~laneBit(thread.lane());
  } else if (cell->width == Width::Word) {
    at<std::uint32_t>(cell->row, 0)[thread.lane()] = static_cast<std::uint32_t>(value);
  } else {
    at<std::uint64_t>(cell->row, 0)[thread.lane()] = value;
  }
  return true;
}

ptx::Definition SteppedLaunch::definitionOf(const Frame& frame) const {
  return std::ranges::find_if(launch_.code.byDefinition,
                              [&](const auto& entry) { return entry.second == frame.function; })
      ->first;
}

std::optional<Address> SteppedLaunch::sharedAddress(const ptx::Variable& variable) const {
  const DecodedKernel& code = launch_.code;
  if (variable.linkage == ptx::Linkage::Extern || variable.size == 0)
    return executive::kSharedWindow + code.dynamicSharedOffset;
  const auto found = std::ranges::find(code.sharedVariables, variable.name, &SpaceVariable::name);
  if (found == code.sharedVariables.end()) return std::nullopt;
  return executive::kSharedWindow + found->offset;
}

std::optional<Address> SteppedLaunch::addressOf(const ThreadId& thread, unsigned call,
                                                std::uint32_t index) const {
  const Frame* const frame = frameOf(thread, call);
  const SteppedFunction* const stepped = frame ? steppedCodeOf(*frame->function).function : nullptr;
  if (stepped == nullptr || index >= stepped->ranges.size()) return std::nullopt;
  const ptx::Body& body = frame->function->source->body;
  const ptx::Variable& variable = body.variables[index];
  const std::uint32_t offset = stepped->ranges[index].offset;
  if (index < body.kernelParameters) return executive::kParameterWindow + offset;
  switch (variable.space) {
    case ptx::Space::Shared: return sharedAddress(variable);
    case ptx::Space::Local:
    case ptx::Space::Param: return executive::kLocalWindow + frame->localBase + offset;
    case ptx::Space::Global:
    case ptx::Space::Const:
      return launch_.request.kernel->module.addressOfInner(definitionOf(*frame), index, variable);
    default: return std::nullopt;
  }
}

std::optional<Address> SteppedLaunch::addressOf(const ThreadId& thread, unsigned call,
                                                std::string_view symbol) const {
  const Frame* const frame = frameOf(thread, call);
  if (frame == nullptr) return std::nullopt;
  const executive::Module& module = launch_.request.kernel->module;
  const auto definition = module.program().resolve(definitionOf(*frame).module, symbol);
  if (!definition) return std::nullopt;
  if (definition->kind == ptx::Definition::Kind::Variable) {
    const ptx::Variable& variable =
        module.program().modules()[definition->module]->variables()[definition->index];
    if (variable.space == ptx::Space::Shared) return sharedAddress(variable);
  }
  return module.addressOf(*definition);
}

Address SteppedLaunch::windowOf(MemorySpace space) const {
  switch (space) {
    case MemorySpace::Shared: return executive::kSharedWindow;
    case MemorySpace::Local: return executive::kLocalWindow;
    case MemorySpace::Parameter: return executive::kParameterWindow;
    default: return 0;
  }
}

MemorySpace SteppedLaunch::spaceOf(Address address) const {
  using enum MemorySpace;
  for (const MemorySpace space : {Shared, Local, Parameter}) {
    if (inWindow(address, windowOf(space))) return space;
  }
  return inWindow(address, executive::kConstantWindow) ? Constant : Global;
}

// Local bytes must lie in one piece.
std::byte* SteppedLaunch::locate(const ThreadId& thread, Address address,
                                 std::uint64_t size) const {
  const MemorySpace space = spaceOf(address);
  const std::uint64_t offset = address - windowOf(space);
  if (space == MemorySpace::Global || space == MemorySpace::Constant)
    return launch_.memory.resolve(address, size);
  if (space == MemorySpace::Parameter) {
    const std::vector<std::byte>& parameters = launch_.request.parameters;
    return Bounds{0, parameters.size()}.hold(offset, size)
               ? const_cast<std::byte*>(&parameters[offset])
               : nullptr;
  }
  const Position position = find(thread);
  if (position.warp == nullptr) return nullptr;
  Warp& warp = *position.warp;
  if (space == MemorySpace::Local) {
    const bool valid = position.frame && Bounds{0, position.frame->localEnd}.hold(offset, size);
    return valid ? warp.local.at(thread.lane(), offset) : nullptr;
  }
  std::vector<Block>& blocks = warp.block->cluster->blocks;
  const std::uint64_t tag = offset >> kSharedOffsetBits, inBlock = offset & kSharedOffsetMask;
  if (tag > blocks.size() || !Bounds{warp.sharedBegin, warp.sharedSize}.hold(inBlock, size))
    return nullptr;
  return (tag == 0 ? *warp.block : blocks[tag - 1]).shared() + inBlock;
}

template <class Copy>
bool SteppedLaunch::forEachPiece(const ThreadId& thread, Address address, std::size_t size,
                                 Copy copy) const {
  constexpr std::size_t kPiece = LocalMemory::kPiece;
  const bool interleaved = spaceOf(address) == MemorySpace::Local;
  for (std::size_t done = 0; done < size;) {
    const std::size_t piece =
        interleaved ? std::min(size - done, kPiece - (address + done) % kPiece) : size;
    std::byte* const memory = locate(thread, address + done, piece);
    if (memory == nullptr) return false;
    copy(memory, done, piece);
    done += piece;
  }
  return true;
}

bool SteppedLaunch::read(const ThreadId& thread, Address address,
                         std::span<std::byte> bytes) const {
  return forEachPiece(thread, address, bytes.size(),
                      [&](const std::byte* memory, std::size_t done, std::size_t size) {
                        std::memcpy(&bytes[done], memory, size);
                      });
}

bool SteppedLaunch::write(const ThreadId& thread, Address address,
                          std::span<const std::byte> bytes) {
  // The parameters may be those of a graph's node, and so of later launches too.
  return spaceOf(address) != MemorySpace::Parameter &&
         forEachPiece(thread, address, bytes.size(),
                      [&](std::byte* memory, std::size_t done, std::size_t size) {
                        std::memcpy(memory, &bytes[done], size);
                      });
}

}  // namespace ocelot::emulated
