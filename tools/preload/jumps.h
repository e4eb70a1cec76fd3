// Writes jumps over the functions of a loaded object.
#pragma once

#include <array>

#include "support/loaded_object.h"

namespace ocelot::preload {

using Jump = std::array<unsigned char, 13>;
Jump jumpTo(const void* target);
// The same, but it leaves its own end on the stack.
Jump callOf(const void* target);

// The object's code is writable from the first jump until this ends. If the system refuses that,
// the program is stopped.
class Patcher {
 public:
  explicit Patcher(const LoadedObject& object) : object_(object) {}
  Patcher(const Patcher&) = delete;
  ~Patcher();

  // A function that has no room for it is left alone.
  void write(const Elf64_Sym& function, const Jump& jump);

 private:
  void protectCode(int protection) const;

  const LoadedObject& object_;
  bool isWritable_ = false;
};

}  // namespace ocelot::preload
