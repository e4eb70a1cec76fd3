#pragma once

#include <vector>

#include "executive/llvm/stepping/shadow.h"
#include "executive/memory/gdb_view.h"
#include "ocelot/trace/stepping.h"

namespace ocelot::jit::stepping {

// Puts what one thread sees where gdb can read it: its shared, local and parameter memory at their
// generic addresses, and the values of its registers. When it goes, it takes gdb's changes back.
class ThreadCopy {
 public:
  ThreadCopy(HeldLaunch& launch, const ThreadId& thread);
  ThreadCopy(const ThreadCopy&) = delete;
  ~ThreadCopy();

  // Where gdb finds a variable of the frame `call`, which is at `instruction`; null if nowhere.
  // If the value is not in memory, it is put in `room`.
  const void* locate(const ptx::debug::SourceVariable& variable, std::uint64_t size, unsigned call,
                     std::uint32_t instruction, std::vector<std::byte>& room);
  // Of a value in memory.
  const void* addressOf(const ptx::debug::Location& location, unsigned call) const;

 private:
  struct Copy {
    const std::byte* shown;
    std::vector<std::byte> original;
    const ptx::debug::Location* location = nullptr;  // Null for a window.
    unsigned call = 0;
  };

  void copyWindow(Address begin);
  bool fetch(const ptx::debug::Location& location, unsigned call, std::span<std::byte> bytes) const;
  bool takeBack(const Copy& copy);

  HeldLaunch& launch_;
  const ThreadId thread_;
  const executive::GdbView::Opened opened_;
  std::vector<Copy> copies_;
};

}  // namespace ocelot::jit::stepping
