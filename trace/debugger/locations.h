// How users name places in the code, and threads.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ocelot/trace/stepping.h"
#include "trace/debugger/symbols.h"

namespace ocelot::debugger {

// Takes the next word, which ends at a blank outside brackets and quotes.
std::string_view takeWord(std::string_view& text);
// Throws Error unless all of the text is such a number.
std::uint32_t parseCount(std::string_view text);

struct CodeLocation {
  std::string file;  // With a line; empty stands for any of the user's.
  int line = 0;
  std::string function;  // A pattern, as for --kernel-name. With no line either, every kernel.
  std::optional<std::uint32_t> instruction;

  // LINE, FILE:LINE, FUNCTION, *FUNCTION+INDEX, or * for every kernel. Throws Error.
  static CodeLocation parse(std::string_view text);
  std::string text() const;

  // The instructions of the function at which a breakpoint here lies.
  struct Site {
    std::uint32_t instruction;
    unsigned level;
  };
  std::vector<Site> sitesIn(const Function& function) const;
  // One place in the source that it stands for, among the modules that are known so far.
  std::optional<Place> resolve(const Symbols& symbols) const;
};

// "(1,2,0)", "1,2", or one number, which counts through all three axes.
struct Coordinates {
  Dim3 at{0, 0, 0};
  bool isLinear = false;

  // Takes them from the front of the text. Throws Error.
  static Coordinates take(std::string_view& text);
  // Nothing if they lie outside.
  std::optional<std::uint64_t> indexIn(const Dim3& shape) const;
};

struct ThreadChoice {
  std::optional<Coordinates> block, thread;
  std::optional<std::uint32_t> warp, lane;

  static bool isKeyword(std::string_view word);
  // Pairs such as "block 1 thread (2,3)". Throws Error.
  static ThreadChoice parse(std::string_view text);
  // Those of the warp's lanes that it names.
  LaneMask lanesOf(const LaunchInfo& launch, const Dim3& inBlock, unsigned inWarp) const;
  // What it does not name stays as it is. Throws Error if the launch has no such thread.
  ThreadId appliedTo(ThreadId start, const LaunchInfo& launch) const;
};

// "block (1,0,0), thread (5,0,0)"
std::string describe(const ThreadId& thread, const LaunchInfo& launch);
// "kernel.cu:10", or nothing.
std::string describe(const Place& place);

}  // namespace ocelot::debugger
