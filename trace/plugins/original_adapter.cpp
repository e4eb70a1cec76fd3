#include "trace/plugins/original_adapter.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "executive/memory/address_map.h"
#include "ocelot/trace/TraceEvent.h"
#include "ocelot/trace/access_events.h"
#include "ocelot/trace/instruction_events.h"
#include "ptx/type.h"
#include "support/diagnostics.h"
#include "support/text.h"

namespace ocelot::trace {
namespace {

using ir::PTXInstruction;
using ir::PTXOperand;
using Kind = ListedOperand::Kind;

ir::Dim3 translate(const Dim3& shape) {
  return {static_cast<int>(shape.x), static_cast<int>(shape.y), static_cast<int>(shape.z)};
}

void translateElements(const ListedOperand& listed, PTXOperand& operand);

PTXOperand translate(const ListedOperand& listed) {
  PTXOperand operand;
  operand.text = operand.identifier = listed.name;
  switch (listed.kind) {
    case Kind::Register:
      operand.addressMode = PTXOperand::Register;
      operand.reg = listed.index;
      operand.text.insert(0, listed.negated ? "!" : "");
      break;
    case Kind::Integer:
      operand.addressMode = PTXOperand::Immediate;
      operand.imm_uint = listed.value;
      operand.text = std::to_string(operand.imm_int);
      break;
    case Kind::Single:
    case Kind::Double:
      operand.addressMode = PTXOperand::Immediate;
      operand.imm_float = listed.kind == Kind::Double
                              ? std::bit_cast<double>(listed.value)
                              : std::bit_cast<float>(static_cast<std::uint32_t>(listed.value));
      operand.text = fmt::format("{}", operand.imm_float);
      break;
    case Kind::Address:
      if (!listed.elements.empty()) operand = translate(listed.elements.front());
      if (operand.addressMode == PTXOperand::Register) operand.addressMode = PTXOperand::Indirect;
      [[fallthrough]];
    case Kind::Variable:
    case Kind::Symbol:
      if (operand.addressMode == PTXOperand::Invalid) operand.addressMode = PTXOperand::Address;
      operand.offset += static_cast<int>(listed.value);
      if (listed.value != 0) operand.text += fmt::format(" + {}", static_cast<int>(listed.value));
      break;
    case Kind::Special: operand.addressMode = PTXOperand::Special; break;
    case Kind::Label: operand.addressMode = PTXOperand::Label; break;
    case Kind::Sink: operand.addressMode = PTXOperand::BitBucket; break;
    default: translateElements(listed, operand);
  }
  return operand;
}

void translateElements(const ListedOperand& listed, PTXOperand& operand) {
  std::vector<std::string> texts;
  for (const ListedOperand& element : listed.elements)
    texts.push_back(operand.array.emplace_back(translate(element)).text);
  const bool isList = listed.kind == Kind::List;
  operand.addressMode = isList ? PTXOperand::ArgumentList : PTXOperand::Register;
  operand.text = isList ? '(' + joined(texts) + ')' : '{' + joined(texts) + '}';
}

PTXInstruction::Opcode opcodeOf(const ListedInstruction& listed) {
  // The original's generators take `bar` for a barrier of the block.
  if (listed.has("warp") || listed.has("cluster")) {
    if (listed.opcode.starts_with("bar")) return PTXInstruction::Invalid_Opcode;
  }
  if (listed.opcode == "barrier") return PTXInstruction::Bar;
  if (listed.opcode == "fence") return PTXInstruction::Membar;
  auto opcode = PTXInstruction::Opcode{};
  while (opcode != PTXInstruction::Invalid_Opcode &&
         PTXInstruction::toString(opcode) != listed.opcode) {
    opcode = static_cast<PTXInstruction::Opcode>(opcode + 1);
  }
  return opcode;
}

// An instruction in the original's words.
struct Translated : PTXInstruction {
  explicit Translated(const ListedInstruction& listed) {
    opcode = opcodeOf(listed);
    text = listed.info->text();
    if (text.ends_with(';')) text.pop_back();
    if (listed.guard) pg = translate(*listed.guard);
    PTXOperand* const slots[] = {&d, &a, &b, &c};
    for (std::size_t i = 0; i < std::min(std::size(slots), listed.operands.size()); ++i)
      *slots[i] = translate(listed.operands[i]);
    if (isLoad() || isStore() || opcode == Atom || opcode == Red) {
      address = &*std::ranges::find(listed.operands, Kind::Address, &ListedOperand::kind);
      addressSpace = Generic;
    }
    if (opcode == Tex || opcode == Tld4) addressSpace = Texture;
    for (const std::string_view modifier : listed.modifiers) take(modifier);
  }

  void take(std::string_view modifier) {
    static const auto& kTypes =
        *new auto(splitList("s8,s16,s32,s64,u8,u16,u32,u64,f16,f32,f64,b8,b16,b32,b64,pred"));
    if (const std::optional<ptx::Type> named = ptx::typeNamed(modifier)) {
      if (type != PTXOperand::TypeSpecifier_invalid) return;
      type =
          static_cast<PTXOperand::DataType>(std::ranges::find(kTypes, modifier) - kTypes.begin());
      bytes *= ptx::bytesOf(*named);
    }
    if (modifier == "v2" || modifier == "v4" || modifier == "v8") bytes *= modifier[1] - '0';
    for (const AddressSpace space : {Const, Global, Local, Param, Shared}) {
      if (modifier.starts_with(toString(space))) addressSpace = space;
    }
  }

  const ListedOperand* address = nullptr;  // Set for those that have memory_addresses.
  unsigned bytes = 1;
};

// It is not thread-safe, so one worker runs the blocks in turn.
class Adapter final : public Generator {
 public:
  Adapter(::trace::TraceGenerator& generator, std::shared_ptr<::executive::ExecutableKernel> kernel)
      : generator_(generator), kernel_(std::move(kernel)) {}

  Events subscriptions() const override {
    return Events::Launches | Events::Instructions | Events::Accesses;
  }

  void beforeInstruction(const InstructionEvent& event) override {
    if (functions_.empty()) initialize(event.launch, event.instruction.listing());
    const Translated& instruction = describe(event);
    event_.taken.reset();
    event_.fallthrough.reset();
    if (instruction.opcode == PTXInstruction::Bra) describeBranch(event);
    event_.memory_addresses.clear();
    event_.memory_size = instruction.address != nullptr ? instruction.bytes : 0;
    if (instruction.address != nullptr) {
      const RegisterValues* const base = registerOf(event, instruction.address->elements.front());
      setAddresses(event, instruction, base ? base->values.data() : nullptr,
                   instruction.address->value);
      // Where a variable lies is told only by the access, which has not happened either.
      awaitsAccess_ = base == nullptr;
    }
    if (!awaitsAccess_) generator_.event(event_);
  }

  void access(const AccessEvent& event) override {
    if (!std::exchange(awaitsAccess_, false)) return;
    setAddresses(event, static_cast<const Translated&>(*event_.instruction), nullptr,
                 event.addresses[std::countr_zero(event.lanes)]);
    generator_.event(event_);
  }

  // Other instructions may have come between, but not after a branch or an access.
  void afterInstruction(const InstructionEvent& event) override {
    if (std::exchange(awaitsAccess_, false)) generator_.event(event_);
    const Translated& instruction = describe(event);
    if (instruction.opcode != PTXInstruction::Bra) {
      event_.taken.reset();
      event_.fallthrough.reset();
    }
    if (instruction.address == nullptr) {
      event_.memory_addresses.clear();
      event_.memory_size = 0;
    }
    generator_.postEvent(event_);
  }

  void launchEnds(const LaunchInfo&) override {
    if (functions_.empty()) return;
    try {
      generator_.finish();
    } catch (const std::exception& error) {
      printError(fmt::format("a trace generator's finish() has thrown: {}", error.what()));
    }
    functions_.clear();
    codeLength_ = 0;
    awaitsAccess_ = false;
  }

 private:
  static constexpr std::uint32_t kSharedOffsets = 1U << 24;  // The bits above tell the block.

  void initialize(const LaunchInfo& launch, const FunctionListing& function) {
    ::executive::ExecutableKernel& kernel = *kernel_;
    kernel.name = launch.kernel;
    event_.gridDim = kernel.grid = translate(launch.grid);
    event_.blockDim = kernel.block = translate(launch.block);
    kernel.registers = function.registers.size();
    kernel.staticSharedBytes = launch.staticSharedBytes;
    kernel.dynamicSharedBytes = launch.dynamicSharedBytes;
    kernel.allSharedBytes = launch.dynamicSharedBytes == 0
                                ? launch.staticSharedBytes
                                : launch.dynamicSharedOffset - executive::kReservedSharedBytes +
                                      launch.dynamicSharedBytes;
    kernel.localBytes = 0;
    for (const ListedVariable& variable : function.variables)
      kernel.localBytes += variable.space == MemorySpace::Local ? variable.size : 0;
    for (auto* mask : {&event_.active, &event_.taken, &event_.fallthrough})
      mask->resize(launch.block.volume());
    generator_.initialize(kernel);
  }

  // The kernel's instructions are numbered first, then those of each function as it is entered.
  const Translated& describe(const WarpEvent& event) {
    const FunctionListing& listing = event.instruction.listing();
    std::vector<Translated>& function = functions_[&listing];
    if (function.empty()) {
      for (const ListedInstruction& listed : listing.instructions)
        function.emplace_back(listed).pc = codeLength_++;
    }
    const Translated& instruction = function[event.instruction.index()];
    event_.instruction = &instruction;
    event_.PC = instruction.pc;
    event_.blockId = translate(event.block);
    setMask(event_.active, event.warp, event.lanes);
    event_.contextStackSize = 1;
    for (const CallSite* site = event.caller; site != nullptr; site = site->caller)
      ++event_.contextStackSize;
    return instruction;
  }

  static void setMask(::trace::TraceEvent::BitMask& mask, unsigned warp, LaneMask lanes) {
    mask.reset();
    for (; lanes != 0; lanes &= lanes - 1) mask.set(warp * kWarpSize + std::countr_zero(lanes));
  }

  static const RegisterValues* registerOf(const InstructionEvent& event,
                                          const ListedOperand& operand) {
    const auto found = std::ranges::find(event.registers, operand.name, &RegisterValues::name);
    return operand.kind == Kind::Register && found != event.registers.end() ? &*found : nullptr;
  }

  void describeBranch(const InstructionEvent& event) {
    const auto& guard = event.instruction.listing().instructions[event.instruction.index()].guard;
    LaneMask taken = event.lanes;
    if (const RegisterValues* const condition = guard ? registerOf(event, *guard) : nullptr) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        if ((condition->values[lane] != 0) == guard->negated) taken &= ~(1U << lane);
      }
    }
    setMask(event_.taken, event.warp, taken);
    setMask(event_.fallthrough, event.warp, event.lanes & ~taken);
  }

  // Shared memory starts at 0 for these generators, which index arrays of its size.
  void setAddresses(const WarpEvent& event, const Translated& instruction, const Address* bases,
                    Address offset) {
    event_.memory_addresses.clear();
    for (LaneMask rest = event.lanes; rest != 0; rest &= rest - 1) {
      Address address = offset + (bases != nullptr ? bases[std::countr_zero(rest)] : 0);
      if (instruction.addressSpace == PTXInstruction::Shared)
        address = address % kSharedOffsets - executive::kReservedSharedBytes;
      event_.memory_addresses.push_back(address);
    }
  }

  ::trace::TraceGenerator& generator_;
  const std::shared_ptr<::executive::ExecutableKernel> kernel_;
  std::map<const FunctionListing*, std::vector<Translated>> functions_;
  unsigned codeLength_ = 0;
  ::trace::TraceEvent event_;
  bool awaitsAccess_ = false;
};

}  // namespace

std::shared_ptr<Generator> adaptOriginal(::trace::TraceGenerator& generator,
                                         std::shared_ptr<::executive::ExecutableKernel> kernel) {
  return std::make_shared<Adapter>(generator, std::move(kernel));
}

}  // namespace ocelot::trace
