#pragma once

#include <cstdint>
#include <cstring>
#include <memory>

#include "executive/memory/mapping.h"
#include "runtime/api.h"

namespace ocelot::runtime {

// Memory that other processes of this user can map, for as long as its maker keeps it. It has no
// name, so nothing is left behind by a process that dies.
class SharedFile {
 public:
  enum class Purpose : std::uint64_t { Memory = 0x4f63656c6f742d4d, Event = 0x4f63656c6f742d45 };

  // What the API's opaque handles hold.
  struct Ticket {
    Purpose purpose;
    std::int32_t process, descriptor;
    std::uint64_t inode, size;
  };

  SharedFile(Purpose purpose, std::uint64_t size);
  // Fails with `otherwise` if the ticket is made up, or its file is gone.
  SharedFile(Purpose purpose, const Ticket& ticket, CUresult otherwise);
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  const Ticket& ticket() const { return ticket_; }
  // Whole pages of it.
  executive::Mapping map() const;

  template <class Handle>
  Handle handle() const {
    static_assert(sizeof(Handle) >= sizeof(Ticket));
    Handle handle{};
    std::memcpy(&handle, &ticket_, sizeof ticket_);
    return handle;
  }

  template <class Handle>
  static Ticket ticketIn(const Handle& handle) {
    Ticket ticket;
    std::memcpy(&ticket, &handle, sizeof ticket);
    return ticket;
  }

 private:
  Ticket ticket_;
  int descriptor_ = -1;
};

}  // namespace ocelot::runtime
