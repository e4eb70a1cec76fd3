#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "runtime/shared_file.h"
#include "runtime/streams/work_queue.h"

namespace ocelot::runtime {

// The records of an event that several processes use, numbered from 1. Thread-safe.
class SharedEvent : public std::enable_shared_from_this<SharedEvent> {
 public:
  SharedEvent();
  explicit SharedEvent(const SharedFile::Ticket& ticket);

  const SharedFile& file() const { return file_; }

  std::uint64_t newRecord() { return ++counts().recorded; }
  std::uint64_t lastRecord() const { return counts().recorded; }
  void complete(std::uint64_t record);
  bool isComplete(std::uint64_t record) const { return counts().completed >= record; }
  // Stands for a record that another process has made.
  Marker watch(std::uint64_t record, std::shared_ptr<StickyError> error);

 private:
  struct Counts {
    std::atomic<std::uint64_t> recorded, completed;
  };
  Counts& counts() const { return *reinterpret_cast<Counts*>(bytes_.get()); }

  const SharedFile file_;
  const executive::Mapping bytes_ = file_.map();
};

}  // namespace ocelot::runtime
