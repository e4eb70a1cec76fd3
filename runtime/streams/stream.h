#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "ocelot/trace/ordering.h"
#include "runtime/object.h"
#include "runtime/streams/attributes.h"
#include "runtime/streams/work_queue.h"

namespace ocelot::runtime {

class Context;
class Point;

// A queue with CUDA's rules: the legacy stream and the blocking streams take turns. Thread-safe.
class Stream final : public Handled<Stream, CUstream> {
 public:
  enum class Kind : std::uint8_t { Legacy, Blocking, NonBlocking };

  Stream(std::shared_ptr<Context> context, Kind kind, int priority);
  ~Stream() override;

  // Also knows the null stream and the two named ones. Fails if the context has a sticky error.
  static std::shared_ptr<Stream> of(CUstream handle);

  Context& context() const { return *context_; }
  Kind kind() const { return kind_; }
  Party party() const { return {Party::Kind::Stream, id()}; }
  Marker end() const { return {queue_, queue_->end()}; }

  // During a capture, this adds a node to the graph instead.
  void submit(Operation operation);
  // Returns when the operation, which may not be a kernel, is done.
  // Unless `promised`, the program cannot count on that, and generators hear of no edge.
  void run(Operation operation, bool promised = true);
  // Submits a task so brief that the calling thread does it if the stream is idle.
  Marker submitBrief(Operation task);
  // Later work waits for the marker.
  void waitFor(const Marker& marker);

  // Tells the generators what the next work follows. Needs lockAnnouncements().
  void announceTurn() const;

  bool idle();
  void synchronize();
  // Follows a launch, which blocks if the settings say so.
  void blockIfConfigured();

  // But for the priority, these are hints that change nothing on a CPU.
  CUlaunchAttributeValue attribute(CUlaunchAttributeID which);
  void setAttribute(CUlaunchAttributeID which, const CUlaunchAttributeValue& value);
  void copyAttributes(Stream& from);

  // Its work still runs.
  void destroy();
  // Destroyed, and done.
  bool finished() const { return destroyed_ && queue_->reached(queue_->end()); }

 private:
  struct Awaited {
    Party stream;
    Marker end;
  };

  void takeTurn();
  WorkTag takeTurn(const Operation& operation);
  void follow(const Stream& other, std::uint64_t& followedUpTo);
  void pushWait(const Marker& marker);
  std::vector<Awaited> awaited() const;
  void announceEndedStreams(Party after) const;
  void hostWaitsFor(std::span<const Awaited> all) const;

  const std::shared_ptr<Context> context_;
  const Kind kind_;
  const std::shared_ptr<WorkQueue> queue_;
  std::atomic<bool> destroyed_ = false;

  std::mutex turnMutex_;
  std::uint64_t followedLegacyUpTo_ = 0;
  std::uint64_t legacyFollowedUpTo_ = 0;  // Guarded by the legacy stream's mutex.

  std::mutex attributeMutex_;
  std::map<CUlaunchAttributeID, CUlaunchAttributeValue> attributes_;
};

// Later work of `after` waits for all work so far of `before`.
void orderStreams(const Stream& before, Stream& after);

}  // namespace ocelot::runtime
