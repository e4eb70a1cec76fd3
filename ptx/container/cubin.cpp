#include "ptx/container/cubin.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "ptx/container/line_table.h"
#include "ptx/quoted_path.h"
#include "support/diagnostics.h"

namespace ocelot::ptx::container {
namespace {

constexpr std::string_view kTextPrefix = ".nv_debug_ptx_txt";
constexpr std::string_view kNamesLabel = "$L__cubin_names";
constexpr unsigned kDeepestInlining = 64;

Bytes contentsOf(const std::vector<Section>& cubin, std::string_view name) {
  const auto found = std::ranges::find(cubin, name, &Section::name);
  return found != cubin.end() ? found->contents : Bytes({});
}

// The code can run without them.
std::vector<LineUnit> unitsOf(Bytes table) {
  try {
    return readLineTable(table);
  } catch (const Error& error) {
    printWarning(fmt::format("a cubin's code will have no source lines: {}", error.what()));
    return {};
  }
}

// A table from addresses of machine code to lines: those of the PTX, or those of the source.
class LineTable {
 public:
  struct Code {
    const LineUnit* unit;
    const std::vector<LineRow>* rows;
  };

  LineTable(const std::vector<Section>& cubin, const std::string& name)
      : units_(unitsOf(contentsOf(cubin, name))) {
    std::map<std::uint64_t, std::uint64_t> symbolAt;
    const auto relocate = [&](Bytes table, std::uint64_t entryBytes) {
      for (std::uint64_t at = 0; at < table.size(); at += entryBytes) {
        const auto entry = table.read<Elf64_Rel>(at, "a relocation");
        symbolAt[entry.r_offset] = ELF64_R_SYM(entry.r_info);
      }
    };
    relocate(contentsOf(cubin, ".rel" + name), sizeof(Elf64_Rel));
    relocate(contentsOf(cubin, ".rela" + name), sizeof(Elf64_Rela));
    for (const LineUnit& unit : units_) {
      for (const LineSequence& sequence : unit.sequences) {
        const auto symbol = symbolAt.find(sequence.relocationOffset);
        if (symbol != symbolAt.end()) functions_[symbol->second] = {&unit, &sequence.rows};
      }
    }
  }

  // By the number of their symbols.
  const std::map<std::uint64_t, Code>& functions() const { return functions_; }

 private:
  std::vector<LineUnit> units_;
  std::map<std::uint64_t, Code> functions_;
};

// The source of one line of PTX.
struct Origin {
  const std::vector<LineRow>* rows;
  std::size_t row;
};

struct Origins {
  const LineUnit* unit = nullptr;
  std::map<std::uint32_t, Origin> byLine;
};

// Joins the two tables on their addresses. `section` is the one that holds the text.
Origins originsIn(std::string_view section, const LineTable& toPtx, const LineTable& toSource) {
  Origins origins;
  for (const auto& [symbol, ptx] : toPtx.functions()) {
    const auto source = toSource.functions().find(symbol);
    if (source == toSource.functions().end()) continue;
    if (!ptx.unit->files.empty() && ptx.unit->files.front() != section) continue;
    if (origins.unit && origins.unit != source->second.unit) continue;
    origins.unit = source->second.unit;
    const std::vector<LineRow>& rows = *source->second.rows;
    for (const LineRow& row : *ptx.rows) {
      const auto after = std::ranges::upper_bound(rows, row.address, {}, &LineRow::address);
      if (after == rows.begin()) continue;
      origins.byLine.try_emplace(row.line, &rows, after - rows.begin() - 1);
    }
  }
  return origins;
}

// The calls come first, from the outermost.
std::string locsOf(Origin origin, unsigned depth = 0) {
  const auto place = [](const LineRow& row) {
    return fmt::format("{} {} {}", row.file, row.line, row.column);
  };
  const LineRow& row = (*origin.rows)[origin.row];
  if (row.caller == 0 || row.caller > origin.row || depth == kDeepestInlining) {
    return fmt::format(".loc {} ", place(row));
  }
  return fmt::format("{}.loc {}, function_name {}+{}, inlined_at {} ",
                     locsOf({origin.rows, row.caller - 1}, depth + 1), place(row), kNamesLabel,
                     row.nameOffset, place((*origin.rows)[row.caller - 1]));
}

bool endsStatement(std::string_view line) {
  line = line.substr(0, line.find("//"));
  const std::size_t last = line.find_last_not_of(" \t\r");
  return last != std::string_view::npos &&
         std::string_view(";:{}").find(line[last]) != std::string_view::npos;
}

// Each `.loc` has left a blank line, so all statements up to the next one share their source.
// That places those too which have no machine code of their own.
std::string withLocs(std::string_view embedded, const Origins& origins) {
  std::string text, run;
  const Origin* origin = nullptr;
  const auto endRun = [&] {
    // Nothing may come before `.version`.
    text += (origin && !text.empty() ? locsOf(*origin) : "") + run;
    run.clear();
    origin = nullptr;
  };
  bool betweenStatements = false;
  for (std::uint32_t number = 1;; ++number) {
    const std::string_view line = embedded.substr(0, embedded.find('\0'));
    if (line.empty() && betweenStatements) endRun();
    if (!line.empty()) betweenStatements = endsStatement(line);
    const auto found = origins.byLine.find(number);
    if (!origin && found != origins.byLine.end()) origin = &found->second;
    run += line;
    if (line.size() == embedded.size()) break;
    run += '\n';
    embedded.remove_prefix(line.size() + 1);
  }
  endRun();
  return text;
}

std::string filesOf(const LineUnit& unit) {
  std::string text;
  for (std::size_t i = 0; i < unit.files.size(); ++i) {
    text += fmt::format("\n.file {} {}", i + 1, quotedPath(unit.files[i]));
  }
  return text;
}

std::string namesOf(Bytes strings) {
  std::string text = fmt::format("\n.section .debug_str {{ {}: .b8 ", kNamesLabel);
  for (const unsigned char byte : strings.view()) text += fmt::format("{},", byte);
  return text + "0 }\n";
}

}  // namespace

std::vector<std::string> embeddedPtx(const std::vector<Section>& cubin) {
  std::vector<Section> sections = cubin;
  std::erase_if(sections, [](const Section& one) { return !one.name.starts_with(kTextPrefix); });
  if (sections.empty()) return {};

  const LineTable toPtx(cubin, ".nv_debug_line_sass"), toSource(cubin, ".debug_line");
  // The linker joins the objects' names and leaves their offsets as they were.
  const Bytes names = sections.size() == 1 ? contentsOf(cubin, ".debug_str") : Bytes({});
  std::vector<std::string> texts;
  for (const auto& [name, contents] : sections) {
    const Origins origins = originsIn(name, toPtx, toSource);
    texts.push_back(withLocs(contents.view(), origins));
    if (origins.unit) texts.back() += filesOf(*origins.unit) + namesOf(names);
  }
  return texts;
}

}  // namespace ocelot::ptx::container
