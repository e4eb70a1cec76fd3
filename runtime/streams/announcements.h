// Tells the generators what streams are given and do, and what orders it.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "ocelot/trace/ordering.h"
#include "runtime/streams/operation.h"

namespace ocelot::runtime {

class Stream;
struct OperandLog;

// Whether a generator takes work or ordering events.
bool streamsAreWatched();

// Held while one submission is announced with its edges, which a GPU takes as one step.
std::unique_lock<std::mutex> lockAnnouncements();

Party hostThread();
// All work so far of `before` precedes all later work of `after`.
void announceOrder(Party before, Party after);
// The calling thread is about to wait for all work so far of the party.
void announceWait(Party awaited);
// No later event names the party.
void announceEnd(Party party);

// A moment that later work may have to wait for.
class Point {
 public:
  Point();
  Point(const Point&) = delete;
  ~Point() { announceEnd(party_); }

  // All work so far of the party; null if nobody is watching.
  static std::shared_ptr<const Point> after(Party party);

  Party party() const { return party_; }

 private:
  const Party party_;
};

// The first of `count` fresh tags with consecutive ids, for work that the present call submits.
WorkTag newTags(const Stream* stream, std::uint64_t count = 1);
void announceSubmission(const Operation& operation, const WorkTag& tag, Party party);
void announceBeginning(const Operation& operation, const WorkTag& tag);
void announceCompletion(const Operation& operation, const WorkTag& tag, CUresult status,
                        const OperandLog& operands);
// For work that the calling thread does itself, at once.
void announceDone(const Operation& operation);

}  // namespace ocelot::runtime
