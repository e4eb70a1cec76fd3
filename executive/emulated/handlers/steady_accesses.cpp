#include "executive/emulated/handlers/steady_accesses.h"

#include "executive/emulated/handlers/address_forms.h"
#include "executive/emulated/handlers/memory.h"

namespace ocelot::emulated {
namespace {

// Of the addresses within each eight lanes.
enum class Verdict : std::uint8_t { Other, Consecutive, Equal };

template <class T>
Verdict verdictOn(const Op* op, const Warp& warp, std::byte* registers) {
  const SharedForm form(op, registers, &op->slots[1]);
  const int stride = form.octetStride(sizeof(T));
  const bool reads = op->detail->memory.shape.kind == AccessKind::Read;
  if (stride < 0 || (!reads && (stride == 0 || warp.shufflesLanes))) return Verdict::Other;
  for (unsigned lane = 0; lane < kWarpSize; lane += kOctet) {
    if (ifAligned<T>(form.locate(warp, lane, sizeof(T) + (kOctet - 1) * stride, !reads)) == nullptr)
      return Verdict::Other;
  }
  return stride == 0 ? Verdict::Equal : Verdict::Consecutive;
}

template <class T>
const Op* check(const Op* op, Warp& warp, std::byte* registers) {
  *at<Verdict>(registers, op->slots[2]) = verdictOn<T>(op, warp, registers);
  return op + 1;
}

template <class T, bool Stores>
class SteadyAccess {
 public:
  static Handler handler(const OpDetail& detail) {
    static const Handler own = (general = memoryHandler(detail), forThisCpu<run>());
    return own;
  }

 private:
  static const Op* run(const Op* op, Warp& warp, std::byte* registers) {
    const Verdict verdict = *at<Verdict>(registers, op->slots[2]);
    if (verdict == Verdict::Other || warp.active != kAllLanes) return general(op, warp, registers);
    T* const row = at<T>(registers, op->slots[0]);
    const std::uint32_t* const offsets = at<std::uint32_t>(registers, op->slots[1]);
    std::byte* const shared = warp.shared;
    const std::uint32_t shift = op->immediate;
    const auto placeOf = [&](unsigned lane) { return at<T>(shared, offsets[lane] + shift); };
    if (Stores || verdict == Verdict::Consecutive) {
      for (unsigned lane = 0; lane < kWarpSize; lane += kOctet)
        Stores ? copyOctet(placeOf(lane), row + lane) : copyOctet(row + lane, placeOf(lane));
    } else {
      for (unsigned lane = 0; lane < kWarpSize; lane += kOctet)
        fillOctet(row + lane, *placeOf(lane));
    }
    return runNext(op, warp, registers);
  }

  static void copyOctet(T* to, const T* from) {
    using V = Vectors<T>;
    for (unsigned i = 0; i < kOctet; i += V::kLength)
      *reinterpret_cast<typename V::Type*>(to + i) = V::at(from + i);
  }

  static inline Handler general;
};

template <class T>
Handler accessHandler(const OpDetail& detail) {
  return detail.memory.shape.kind == AccessKind::Read ? SteadyAccess<T, false>::handler(detail)
                                                      : SteadyAccess<T, true>::handler(detail);
}

}  // namespace

bool canBeSteady(const MemoryOperation& memory) {
  return memory.shape.space == AddressSpace::Shared && memory.shape.bytes >= 4 &&
         memory.shape.bytes <= 8 && memory.plainElementBytes == memory.shape.bytes;
}

Handler steadyCheckHandler(const OpDetail& detail) {
  return detail.memory.shape.bytes == 4 ? forThisCpu<check<std::uint32_t>>()
                                        : forThisCpu<check<std::uint64_t>>();
}

Handler steadyAccessHandler(const OpDetail& detail) {
  return detail.memory.shape.bytes == 4 ? accessHandler<std::uint32_t>(detail)
                                        : accessHandler<std::uint64_t>(detail);
}

}  // namespace ocelot::emulated
