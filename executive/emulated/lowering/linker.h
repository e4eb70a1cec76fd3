#pragma once

#include <optional>
#include <string_view>

#include "executive/emulated/machine/code.h"
#include "executive/hooks.h"

namespace ocelot::emulated {

// What lowering a function needs to know of the kernel around it. Failures throw Error.
class Linker {
 public:
  virtual ~Linker() = default;

  virtual const ptx::Program& program() const = 0;
  virtual Events watchedEvents() const = 0;
  // Null if nothing is watched.
  virtual const executive::Hooks* hooks() const { return nullptr; }
  // The generic address of a global or constant variable, or a function's pointer.
  virtual Address addressOf(const ptx::Definition& definition) = 0;
  virtual Address addressOfInner(const ptx::Definition& function, std::uint32_t index,
                                 const ptx::Variable& variable) = 0;
  // Nothing for an array whose size the launch gives.
  virtual std::optional<std::uint32_t> placeShared(const ptx::Variable& variable) = 0;
  virtual void useReservedShared() = 0;
  // Nothing if the kernel has too many objects.
  virtual std::optional<ObjectIndex> indexOf(const MemoryObject& object) = 0;
  virtual const DecodedFunction* callee(const ptx::Definition& definition) = 0;
  virtual void callsIndirectly(const CallOperation& call) = 0;
};

}  // namespace ocelot::emulated
