#include "trace/debugger/locations.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/files.h"
#include "support/kernel_names.h"
#include "support/number_text.h"
#include "support/text.h"
#include "trace/locations/kernel_frames.h"

namespace ocelot::debugger {
namespace {

using Site = CodeLocation::Site;

// A function that is only ever inlined is looked for in all bodies, if there are not too many.
constexpr std::size_t kLargestSearchedModule = 4 << 20;

bool isNumber(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == text.npos;
}

// Quotes may enclose a whole location or a part of it. Any others belong to a name.
std::string unquoted(std::string_view text) {
  const auto isBoundary = [&](std::size_t at) {
    return at >= text.size() || contains(":*+", text.substr(at, 1));
  };
  std::string plain;
  char open = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (open == 0 && (text[at] == '"' || text[at] == '\'') && (at == 0 || isBoundary(at - 1))) {
      open = text[at];
    } else if (open != 0 && text[at] == open && isBoundary(at + 1)) {
      open = 0;
    } else {
      plain += text[at];
    }
  }
  return plain;
}

std::vector<const SourceFile*> filesOf(const CodeLocation& location, const Module& module) {
  if (!location.file.empty()) return module.filesNamed(location.file);
  std::vector<const SourceFile*> files;
  for (const ptx::SourceFile& listed : module.ptx().files()) {
    if (!module.file(listed.number).isLibrary) files.push_back(&module.file(listed.number));
  }
  return files;
}

// With -G a statement is one stretch of code. An optimiser may copy it into several blocks.
void addLineSites(const Function& function, const SourceFile* file, int line,
                  std::vector<Site>& sites) {
  const bool isOptimised = function.scopes().empty();
  const Place& header = function.placesOf(0).front();
  const bool isHeader = function.afterPrologue() > 0 && header.file == file && header.line == line;
  std::set<std::uint32_t> seen;
  for (std::uint32_t i = 0; i + 1 < function.size(); ++i) {
    if (isOptimised && function.startsBlock(i)) seen.clear();
    if (!function.isStatement(i)) continue;
    const Places& places = function.placesOf(i);
    for (unsigned level = 0; level < places.size(); ++level) {
      const bool isThere = (places[level].file == file && places[level].line == line) ||
                           (isHeader && i == function.afterPrologue());
      if (!isThere || !seen.insert(places[level].instance).second) continue;
      sites.push_back({i, level});
      break;
    }
  }
}

void addInlinedSites(const Function& function, std::string_view pattern, std::vector<Site>& sites) {
  std::set<std::uint32_t> seen;
  for (std::uint32_t i = 0; i < function.size(); ++i) {
    if (!function.isStatement(i)) continue;
    const Places& places = function.placesOf(i);
    for (unsigned level = 1; level < places.size(); ++level) {
      if (seen.insert(places[level].instance).second &&
          KernelName(places[level].function).matches(pattern)) {
        sites.push_back({i, level});
      }
    }
  }
}

bool isNamed(std::string_view mangled, std::string_view pattern) {
  // KernelName takes only void off the front, as it is made for kernels.
  return KernelName(mangled).matches(pattern) || KernelName(shortName(mangled)).matches(pattern);
}

std::optional<Place> findFunction(const CodeLocation& location, Module& module, bool inlined) {
  for (const ptx::Function& declared : module.ptx().functions()) {
    if (!declared.hasBody || (!inlined && !isNamed(declared.name, location.function))) continue;
    const Function& function = *module.function(declared.name);
    const std::vector<Site> sites = location.sitesIn(function);
    if (!sites.empty()) return function.placesOf(sites[0].instruction)[sites[0].level];
  }
  return std::nullopt;
}

}  // namespace

std::string_view takeWord(std::string_view& text) {
  text = trimmed(text);
  std::size_t end = 0;
  for (int depth = 0; end < text.size() && (depth > 0 || !contains(" \t", text.substr(end, 1)));
       ++end) {
    depth += text[end] == '(' ? 1 : text[end] == ')' ? -1 : 0;
    if (text[end] == '"' || text[end] == '\'')
      end = std::min(text.find(text[end], end + 1), text.size() - 1);
  }
  const std::string_view word = text.substr(0, end);
  text = trimmed(text.substr(end));
  return word;
}

std::uint32_t parseCount(std::string_view text) {
  text = trimmed(text);
  const std::int32_t number = numberIn<std::int32_t>(text).value_or(-1);
  if (number < 0)
    throw Error(fmt::format("Expected a number, but found \"{}\".", printable(text, 40)));
  return number;
}

CodeLocation CodeLocation::parse(std::string_view written) {
  const std::string text = unquoted(trimmed(written));
  if (text == "*") return {};
  if (const std::size_t plus = text.rfind('+'); text.starts_with('*') && plus != text.npos)
    return {.function = text.substr(1, plus - 1), .instruction = parseCount(text.substr(plus + 1))};
  const std::size_t colon = text.rfind(':');
  const std::string last = text.substr(colon + 1);
  if (isNumber(last) && parseCount(last) == 0) throw Error("Lines count from 1.");
  if (isNumber(last))
    return {colon == text.npos ? "" : text.substr(0, colon), static_cast<int>(parseCount(last))};
  if (last.empty()) throw Error("Expected a line, FILE:LINE or a function.");
  // Of FILE:FUNCTION, the function is enough.
  const std::size_t first = text.find(':');
  const bool hasFile = first != text.npos && text.substr(first, 2) != "::";
  return {.function = text.substr(hasFile ? first + 1 : 0)};
}

std::string CodeLocation::text() const {
  if (line != 0) return fmt::format("{}{}{}", file, file.empty() ? "" : ":", line);
  if (instruction) return fmt::format("*{}+{}", function, *instruction);
  return function.empty() ? "*" : function;
}

std::vector<Site> CodeLocation::sitesIn(const Function& in) const {
  std::vector<Site> sites;
  if (line != 0) {
    for (const SourceFile* source : filesOf(*this, in.module())) {
      if (const int found = in.module().lineWithCode(*source, line))
        addLineSites(in, source, found, sites);
    }
    return sites;
  }
  const bool isIt = function.empty() ? in.isKernel() : isNamed(in.name(), function);
  if (isIt && !instruction) sites.push_back({in.afterPrologue(), 0});
  if (isIt && instruction && *instruction < in.size()) {
    sites.push_back({*instruction, static_cast<unsigned>(in.placesOf(*instruction).size() - 1)});
  }
  if (!function.empty() && !instruction) addInlinedSites(in, function, sites);
  return sites;
}

std::optional<Place> CodeLocation::resolve(const Symbols& symbols) const {
  for (const bool inlined : {false, true}) {
    for (const std::unique_ptr<Module>& module : symbols.modules()) {
      if (line != 0) {
        for (const SourceFile* source : filesOf(*this, *module)) {
          if (const int found = module->lineWithCode(*source, line)) return Place{source, found};
        }
      } else if (!inlined || module->ptx().text().size() <= kLargestSearchedModule) {
        if (std::optional<Place> place = findFunction(*this, *module, inlined)) return place;
      }
    }
  }
  return std::nullopt;
}

Coordinates Coordinates::take(std::string_view& text) {
  std::string word(takeWord(text));
  while (!text.empty() && (word.ends_with(',') || text.starts_with(','))) word += takeWord(text);
  const std::vector<std::string> parts = splitList(replaced(replaced(word, "(", ""), ")", ""));
  if (parts.empty() || parts.size() > 3) throw Error("Expected a number, or (X,Y,Z).");
  const auto part = [&](std::size_t axis) {
    return axis < parts.size() ? parseCount(parts[axis]) : 0;
  };
  return {{part(0), part(1), part(2)}, parts.size() == 1};
}

std::optional<std::uint64_t> Coordinates::indexIn(const Dim3& shape) const {
  const bool inside =
      isLinear ? at.x < shape.volume() : at.x < shape.x && at.y < shape.y && at.z < shape.z;
  return inside ? std::optional(shape.indexOf(at)) : std::nullopt;
}

bool ThreadChoice::isKeyword(std::string_view word) {
  return word == "block" || word == "thread" || word == "warp" || word == "lane";
}

ThreadChoice ThreadChoice::parse(std::string_view written) {
  const std::string spaced = replaced(written, "(", " (");
  ThreadChoice choice;
  for (std::string_view text = trimmed(spaced); !text.empty();) {
    const std::string_view word = takeWord(text);
    if (word == "block" || word == "thread") {
      (word == "block" ? choice.block : choice.thread) = Coordinates::take(text);
    } else if (word == "warp" || word == "lane") {
      (word == "warp" ? choice.warp : choice.lane) = parseCount(takeWord(text));
    } else if (word != "cuda") {
      throw Error(fmt::format("Expected block, thread, warp or lane, but found \"{}\".",
                              printable(word, 40)));
    }
  }
  return choice;
}

LaneMask ThreadChoice::lanesOf(const LaunchInfo& launch, const Dim3& inBlock,
                               unsigned inWarp) const {
  if (block && block->indexIn(launch.grid) != launch.grid.indexOf(inBlock)) return 0;
  if (warp && *warp != inWarp) return 0;
  LaneMask lanes = !lane ? ~LaneMask{0} : *lane < kWarpSize ? LaneMask{1} << *lane : 0;
  if (!thread) return lanes;
  const std::optional<std::uint64_t> index = thread->indexIn(launch.block);
  return index && *index / kWarpSize == inWarp ? lanes & LaneMask{1} << *index % kWarpSize : 0;
}

ThreadId ThreadChoice::appliedTo(ThreadId start, const LaunchInfo& launch) const {
  const auto blockIndex = block ? block->indexIn(launch.grid) : launch.grid.indexOf(start.block);
  if (!blockIndex)
    throw Error(
        fmt::format("There is no such block: the grid is {}.", trace::coordinates(launch.grid)));
  std::optional<std::uint64_t> index = thread ? thread->indexIn(launch.block) : start.index;
  if (index)
    index = warp.value_or(*index / kWarpSize) * std::uint64_t{kWarpSize} +
            lane.value_or(*index % kWarpSize);
  if (!index || *index >= launch.block.volume() || lane.value_or(0) >= kWarpSize)
    throw Error(
        fmt::format("There is no such thread: a block is {}.", trace::coordinates(launch.block)));
  return {launch.grid.coordinatesOf(*blockIndex), static_cast<unsigned>(*index)};
}

std::string describe(const ThreadId& thread, const LaunchInfo& launch) {
  return fmt::format("block {}, thread {}", trace::coordinates(thread.block),
                     trace::coordinates(launch.block.coordinatesOf(thread.index)));
}

std::string describe(const Place& place) {
  if (place.line == 0) return {};
  return fmt::format("{}:{}", printable(baseName(place.file->path)), place.line);
}

}  // namespace ocelot::debugger
