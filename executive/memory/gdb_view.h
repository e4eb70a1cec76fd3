// Under `ocelot gdb`, device memory is mapped a second time, at its device addresses. Those pages
// are protected, so the host faults on them as ever, but the system lets a debugger read them.
#pragma once

#include <set>

#include "executive/memory/mapping.h"
#include "ocelot/trace/allocations.h"

namespace ocelot::executive {

// `ocelot gdb` sets it to a folder of its own.
inline constexpr const char* kGdbVariable = "OCELOT_UNDER_GDB";
bool isUnderGdb();

// The arena must be reserved. Where nothing is allocated, gdb cannot read.
class GdbView {
 public:
  // Throws Error.
  GdbView();
  GdbView(const GdbView&) = delete;
  ~GdbView();

  // In place of mapStorage, whose pages cannot be mapped twice.
  Mapping storage(std::size_t size) const;
  // For an allocation that is new, has moved or is freed.
  void update(const Allocation& allocation, std::byte* bytes);

  // While one lives, the view is not protected, so that gdb can write too. The windows of shared,
  // local and parameter memory are then plain memory.
  struct Opened {
    Opened();
    Opened(const Opened&) = delete;
    ~Opened();
  };

 private:
  void hide(Address address, std::uint64_t size) const;

  int emptyFile_;
  std::set<Address> shown_;
};

}  // namespace ocelot::executive
