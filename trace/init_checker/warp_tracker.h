// Follows undefined values through the registers of one warp, from the moment that it has one.
//
// The tracker lags behind the warp. A probe says which lanes have entered a run of instructions,
// and the tracker catches up at the next event: at an access, or where it needs a register's value.
#pragma once

#include <array>
#include <vector>

#include "ocelot/trace/probes.h"
#include "trace/init_checker/memory_state.h"
#include "trace/init_checker/program.h"
#include "trace/init_checker/shadow_registers.h"

namespace ocelot::trace::init {

class WarpTracker {
 public:
  explicit WarpTracker(Context& context) : context_(context) {}

  bool isFollowing() const { return following_; }
  // Null unless it is following in the event's function.
  const Program* programOf(const WarpEvent& event) const;

  // Lanes reach the step, or the start of a call of the function.
  void reach(const ProbeEvent& event, const Program& program, std::uint32_t index);
  void enter(const ProbeEvent& event, const Program& program);
  // Lanes reach a shuffle, whether or not they are followed.
  void shuffle(const ProbeEvent& event, const Program& program, std::uint32_t index);
  void access(const AccessEvent& event, const Program& program, const Target& target);
  // The warp has ended, or else its launch has.
  void finish();
  void reset();

 private:
  using Taints = std::array<Taint, kWarpSize>;
  using Views = std::span<const RegisterView>;

  // The steps that some lanes have yet to be followed through.
  struct Cursor {
    const Program* program = nullptr;
    std::uint32_t next = 0, end = 0;
    LaneMask lanes = 0;
    LaneMask served = 0;  // Those whose access at `next` has been seen.
    unsigned frame = 0;
    const CallSite* caller = nullptr;
  };
  // Lanes whose way an undefined value has chosen, until the ways meet.
  struct Detour {
    const Program* program;
    const Step* branch;
    unsigned frame;
    LaneMask lanes;
    Taint cause;
  };
  // Lanes that have come to a collective together, with one mask.
  struct Arrival {
    Cursor at;
    LaneMask members = 0, votes = 0, undefined = 0;
    Taints offered;
    // For a shuffle: the lane that each reads, and what it gets if that takes no part.
    std::array<std::uint8_t, kWarpSize> from{};
    Taints otherwise;
  };
  // What a lane's asynchronous copy has read, until it says where that goes.
  struct CopySource {
    const ShadowBytes* bytes;
    std::uint64_t place;
    std::uint32_t count;
    OriginId origin;
  };

  // The first frames of the registers hold what is on its way into and out of a call.
  static constexpr unsigned kArguments = 0, kResults = 1, kKernelFrame = 2;

  // warp_tracker.cpp
  void follow(const WarpEvent& event);
  bool stopIfClean(const WarpEvent& event);
  void moveTo(const WarpEvent& event, const Program& program, std::uint32_t index);
  void advanceTo(std::uint32_t index);
  void resume();
  void execute(Views views);
  void compute(const Step& step, Views views);
  void branch(const Step& step);
  void call(const Step& step);
  void send(const std::vector<Parcel>& parcels, unsigned frame);
  void receive(const std::vector<Parcel>& parcels, unsigned frame);
  void transferParameter(const Step& step);
  void use(Cell cell, LaneMask lanes, Use how);
  void report(const Taint& taint, Use how);

  const Step& step() const { return cursor_.program->steps[cursor_.next]; }
  const InstructionInfo& instruction() const {
    return *cursor_.program->listing.instructions[cursor_.next].info;
  }
  Taint taintOf(Cell cell, unsigned lane) const {
    return registers_.get(cursor_.frame, cell, lane);
  }
  LaneMask undefinedSources(const Step& step) const;
  void write(const Cursor& at, Cell cell, unsigned lane, const Taint& taint);
  void defineResults(const Step& step, LaneMask lanes);
  OriginKey keyOf(Origin::Kind kind, OriginId earlier, std::uint64_t place) const;
  Origin describe(const WarpEvent& event, unsigned lane, std::string_view role) const;

  // warp_accesses.cpp
  void load(const AccessEvent& event, const Target& target);
  void fetch(const AccessEvent& event, const Target& target);
  void store(const AccessEvent& event, const Target& target);
  void update(const AccessEvent& event, const Target& target);
  void copy(const AccessEvent& event, const Target& target);
  Taint read(const AccessEvent& event, const Target& target, unsigned lane, unsigned offset,
             unsigned bytes);
  void put(const AccessEvent& event, const Target& target, unsigned lane, unsigned offset,
           unsigned bytes, Taint taint);

  // warp_collectives.cpp
  Taint absence(const ProbeEvent& event, LaneMask lanes);
  void arrive(const ProbeEvent& event);
  void complete(LaneMask members, Rule rule);
  static Taint outcome(const Arrival& arrival, unsigned lane, const Arrival& all);

  Context& context_;
  bool following_ = false;
  Cursor cursor_;
  ShadowRegisters registers_;
  std::vector<Detour> detours_;
  std::vector<Arrival> arrivals_;
  std::vector<CopySource> copySources_;
  LaneMask copying_ = 0;
  OriginCache origins_;
  OriginId lastReported_ = kNoOrigin;
};

inline std::uint64_t valueOf(const Source& source, std::span<const RegisterView> views,
                             unsigned lane) {
  if (source.view == Source::kUnseen) return source.literal;
  return views[source.view][lane] ^ (source.negated ? 1 : 0);
}

// Those of the event's lanes for which the step's guard holds.
inline LaneMask guardedLanes(const Step& step, const ProbeEvent& event) {
  if (step.guard.view == Source::kUnseen) return event.lanes;
  return event.lanes &
         (event.registers[step.guard.view].mask() ^ (step.guard.negated ? kWholeWarp : 0));
}

}  // namespace ocelot::trace::init
