#include "trace/debugger/frames.h"

#include <algorithm>

#include "trace/locations/addresses.h"

namespace ocelot::debugger {
namespace {

using ptx::debug::Location;
using ptx::debug::Scope;
using ptx::debug::SourceVariable;

Value inRegister(const Frame& frame, std::uint32_t index, Type type) {
  const auto bits = frame.launch->readRegister(frame.thread, frame.call, index);
  if (!bits) return Value::unavailable(type);
  Value value = Value::ofBits(type, *bits);
  value.home = {Home::Kind::Register, frame.launch, frame.thread, 0, frame.call, index};
  return value;
}

Value registerValue(const Frame& frame, std::uint32_t index) {
  return inRegister(frame, index, typeOfPtx(frame.function->body().registers[index].type));
}

Value inMemory(const Frame& frame, std::optional<Address> address, Type type) {
  return address ? Value::at(type, *address, frame.launch, frame.thread) : Value::unavailable(type);
}

// A function reads each scalar parameter once, at its start, so later only that copy counts.
std::optional<std::uint32_t> copyOfParameter(const Frame& frame, const Location& location,
                                             Type type) {
  const ptx::Body& body = frame.function->body();
  if (location.space != ptx::Space::Param || location.indirect || type.isRecord()) return {};
  for (std::uint32_t i = 0; i < std::min(frame.instruction, frame.function->afterPrologue()); ++i) {
    const ptx::Instruction& load = body.instructions[i];
    if (load.opcode != ptx::Opcode::Ld || load.operands[1].elements.empty()) continue;
    const ptx::Operand &result = load.operands[0], &base = load.operands[1].elements[0];
    if (result.kind == ptx::Operand::Kind::Register && base.kind == ptx::Operand::Kind::Variable &&
        base.index == location.index && load.operands[1].bits == location.offset) {
      return result.index;
    }
  }
  return {};
}

Value contentOf(const Frame& frame, const Location& location, Type type) {
  std::optional<Address> address;
  switch (location.kind) {
    case Location::Kind::Constant: return Value::ofBytes(type, location.bytes);
    case Location::Kind::Register: return inRegister(frame, location.index, type);
    case Location::Kind::Variable:
      if (const auto copy = copyOfParameter(frame, location, type))
        return inRegister(frame, *copy, type);
      address = frame.launch->addressOf(frame.thread, frame.call, location.index);
      break;
    case Location::Kind::Symbol:
      address = frame.launch->addressOf(frame.thread, frame.call, location.symbol);
      break;
  }
  if (address) *address += location.offset;
  return inMemory(frame, address, type);
}

Value valueAt(const Frame& frame, const Location& location, Type type) {
  if (!location.indirect) return contentOf(frame, location, type);
  const Value pointer = contentOf(frame, location, integerType(8, false));
  if (!pointer.available) return Value::unavailable(type);
  return inMemory(frame, pointer.bits() + location.displacement, type);
}

// Bytes that no piece covers are left zero.
Value fromPieces(const Frame& frame, const SourceVariable& variable, Type type) {
  if (type.size() > Value::kMostBytes) return Value::unavailable(type);
  Bytes bytes(type.size());
  bool any = false;
  for (const Location& location : variable.locations) {
    if (!location.range.contains(frame.instruction) || location.pieceSize == 0 ||
        location.pieceSize > bytes.size() ||
        location.pieceOffset > bytes.size() - location.pieceSize) {
      continue;
    }
    const Value piece = valueAt(frame, location, integerType(1, false).array(location.pieceSize));
    if (!piece.available) continue;
    std::ranges::copy(piece.read(), bytes.data() + location.pieceOffset);
    any = true;
  }
  return any ? Value::ofBytes(type, std::move(bytes)) : Value::unavailable(type);
}

// An `extern __shared__` array is as long as the launch makes it.
Value withDynamicSize(const Frame& frame, Value value) {
  const LaunchInfo& info = frame.launch->info();
  const Address dynamic = frame.launch->windowOf(MemorySpace::Shared) + info.dynamicSharedOffset;
  if (value.type.kind() == TypeKind::Array && value.isInMemory() && value.home.address == dynamic &&
      value.type.size() == 0 && value.type.target().size() != 0) {
    value.type = value.type.target().array(info.dynamicSharedBytes / value.type.target().size());
  }
  return value;
}

Value valueOf(const Frame& frame, const SourceVariable& variable) {
  const Type type(frame.function->module().types(), variable.type);
  for (const Location& location : variable.locations) {
    if (!location.range.contains(frame.instruction)) continue;
    return location.pieceSize != 0 ? fromPieces(frame, variable, type)
                                   : withDynamicSize(frame, valueAt(frame, location, type));
  }
  return Value::unavailable(type);
}

std::vector<const SourceVariable*> visibleIn(const Frame& frame) {
  const std::vector<Scope>& scopes = frame.function->scopes();
  std::vector<const SourceVariable*> visible;
  for (std::uint32_t scope = frame.place().scope; scope != kNone; scope = scopes[scope].parent) {
    for (const SourceVariable& variable : scopes[scope].variables) visible.push_back(&variable);
    if (scopes[scope].kind != Scope::Kind::Block) break;
  }
  return visible;
}

std::optional<Value> findLocal(const Frame& frame, std::string_view name) {
  for (const SourceVariable* variable : visibleIn(frame)) {
    if (endsWithName(variable->name, name)) return valueOf(frame, *variable);
  }
  return std::nullopt;
}

std::optional<Value> findInThis(const Frame& frame, std::string_view name) {
  const std::optional<Value> self = findLocal(frame, "this");
  if (!self || self->type.kind() != TypeKind::Pointer || !self->available) return std::nullopt;
  return self->pointee().findMember(name);
}

std::optional<Value> findBuiltin(const Frame& frame, std::string_view name) {
  const LaunchInfo& info = frame.launch->info();
  if (name == "warpSize") return Value::ofInt(kWarpSize);
  const std::pair<std::string_view, Dim3> vectors[] = {
      {"threadIdx", info.block.coordinatesOf(frame.thread.index)},
      {"blockIdx", frame.thread.block},
      {"blockDim", info.block},
      {"gridDim", info.grid}};
  for (const auto& [known, vector] : vectors) {
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(&vector);
    if (known == name) return Value::ofBytes(builtinType("uint3"), {bytes, bytes + sizeof vector});
  }
  return std::nullopt;
}

std::optional<Value> findGlobal(const Frame& frame, std::string_view name) {
  const SourceVariable* found = nullptr;
  for (const SourceVariable& variable : frame.function->globals()) {
    if (variable.name == name) return valueOf(frame, variable);
    if (found == nullptr && endsWithName(variable.name, name)) found = &variable;
  }
  return found != nullptr ? std::optional(valueOf(frame, *found)) : std::nullopt;
}

std::optional<Value> findEnumerator(const Frame& frame, std::string_view name) {
  Types& types = frame.function->module().types();
  for (TypeId id = 0; id < types.table().size(); ++id) {
    for (const ptx::debug::Enumerator& enumerator : types.table()[id].enumerators) {
      if (endsWithName(enumerator.name, name)) return Value::ofBits({types, id}, enumerator.value);
    }
  }
  return std::nullopt;
}

// What PTX itself declares, which is all there is without -G. An array is bytes there, so
// its alignment stands in for the size of an element.
std::optional<Value> findInPtx(const Frame& frame, std::string_view name) {
  const auto isNamed = [&](const ptx::Variable& variable) {
    return variable.name == name || endsWithName(trace::variableName(variable.name), name);
  };
  const auto valueOf = [&](const ptx::Variable& variable, std::optional<Address> address) {
    Type element = typeOfPtx(variable.type);
    if (element.size() == 1 && variable.alignment > 1 && variable.size % variable.alignment == 0)
      element = integerType(variable.alignment > 8 ? 4 : variable.alignment, true);
    const bool isArray = variable.isArray || variable.size != element.size();
    return withDynamicSize(
        frame, inMemory(frame, address,
                        isArray ? element.array(variable.size / element.size()) : element));
  };
  const std::vector<ptx::Variable>& own = frame.function->body().variables;
  if (const auto found = std::ranges::find_if(own, isNamed); found != own.end()) {
    const auto index = static_cast<std::uint32_t>(found - own.begin());
    return valueOf(*found, frame.launch->addressOf(frame.thread, frame.call, index));
  }
  const std::vector<ptx::Variable>& all = frame.function->module().ptx().variables();
  const auto found = std::ranges::find_if(all, isNamed);
  if (found == all.end()) return std::nullopt;
  return valueOf(*found, frame.launch->addressOf(frame.thread, frame.call, found->name));
}

}  // namespace

std::vector<NamedValue> Frame::variables(bool parameters) const {
  std::vector<NamedValue> values;
  for (const SourceVariable* variable : visibleIn(*this)) {
    if (variable->isParameter == parameters && !variable->name.empty())
      values.push_back({variable->name, valueOf(*this, *variable)});
  }
  return values;
}

std::optional<Value> Frame::find(std::string_view name) const {
  for (const auto search :
       {findLocal, findBuiltin, findInThis, findGlobal, findEnumerator, findInPtx}) {
    if (std::optional<Value> value = search(*this, name)) return value;
  }
  return std::nullopt;
}

std::optional<Value> Frame::findRegister(std::string_view name) const {
  const std::vector<ptx::Register>& registers = function->body().registers;
  for (std::uint32_t index = 0; index < registers.size(); ++index) {
    const std::string_view known = registers[index].name;
    if (known.substr(known.starts_with('%') ? 1 : 0) == name) return registerValue(*this, index);
  }
  if (name == "pc") return Value::ofInt(static_cast<int>(instruction));
  if (name == "lane" || name == "laneid") return Value::ofInt(static_cast<int>(thread.lane()));
  if (name == "warp" || name == "warpid") return Value::ofInt(static_cast<int>(thread.warp()));
  const std::pair<std::string_view, std::string_view> specials[] = {
      {"tid", "threadIdx"}, {"ctaid", "blockIdx"}, {"ntid", "blockDim"}, {"nctaid", "gridDim"}};
  for (const auto& [special, builtin] : specials) {
    if (name == special) return findBuiltin(*this, builtin);
  }
  return std::nullopt;
}

std::vector<NamedValue> Frame::registers() const {
  std::vector<NamedValue> values;
  for (std::uint32_t index = 0; index < function->body().registers.size(); ++index)
    values.push_back({function->body().registers[index].name, registerValue(*this, index)});
  std::ranges::sort(values, {}, [](const NamedValue& each) {
    const std::string_view name = each.name;
    return std::tuple(name.substr(0, name.find_first_of("0123456789")), name.size(), name);
  });
  return values;
}

std::vector<Frame> framesOf(HeldLaunch& launch, const Listings& listings, const ThreadId& thread,
                            unsigned level) {
  const std::vector<const InstructionInfo*> stack = launch.stack(thread);
  std::vector<Frame> frames;
  for (unsigned call = 0; call < stack.size(); ++call) {
    const Function* const function = listings.at(&stack[call]->listing());
    const std::uint32_t instruction = stack[call]->index();
    auto levels = static_cast<unsigned>(function->placesOf(instruction).size());
    if (call == 0) levels = std::min(levels - 1, level) + 1;
    const auto depth = static_cast<unsigned>(stack.size() - 1 - call);
    while (levels-- > 0)
      frames.push_back({&launch, thread, function, instruction, call, depth, levels});
  }
  return frames;
}

}  // namespace ocelot::debugger
