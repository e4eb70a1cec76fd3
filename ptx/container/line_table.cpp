#include "ptx/container/line_table.h"

#include <dwarf.h>

#include "ptx/container/cursor.h"
#include "support/diagnostics.h"

namespace ocelot::ptx::container {
namespace {

constexpr std::string_view kWhat = "a part of a line table";
constexpr std::uint8_t kInlinedCall = 0x90, kFunctionName = 0x91;
constexpr std::size_t kLongestPath = 4096;

std::string pathAt(Cursor& cursor) {
  const std::string_view path = cursor.text();
  if (path.size() > kLongestPath) throw Error("corrupt: a path in a line table is too long");
  return std::string(path);
}

class UnitReader {
 public:
  LineUnit read(Cursor unit) {
    const auto version = unit.fixed<std::uint16_t>();
    if (version != 2 && version != 3) throw Error("a line table is not of DWARF 2 or 3");
    readHeader(unit.take(unit.fixed<std::uint32_t>()));
    while (!unit.atEnd()) step(unit);
    return std::move(unit_);
  }

 private:
  void readHeader(Cursor header) {
    addressUnit_ = header.fixed<std::uint8_t>();
    header.fixed<std::uint8_t>();  // Whether rows start as statements.
    lineBase_ = header.fixed<std::int8_t>();
    lineRange_ = header.fixed<std::uint8_t>();
    operandCounts_.resize(header.fixed<std::uint8_t>());
    if (lineRange_ == 0 || operandCounts_.empty()) throw Error("corrupt: a line table's header");
    for (std::size_t i = 1; i < operandCounts_.size(); ++i) {
      operandCounts_[i] = header.fixed<std::uint8_t>();
    }

    std::vector<std::string> folders(1);
    for (std::string folder; !(folder = pathAt(header)).empty();) folders.push_back(folder + '/');
    for (std::string name; !(name = pathAt(header)).empty();) {
      const std::uint64_t folder = header.number();
      header.number();  // The file's time and size.
      header.number();
      const bool inFolder = folder < folders.size() && !name.starts_with('/');
      unit_.files.push_back(inFolder ? folders[folder] + name : name);
    }
  }

  void step(Cursor& program) {
    const auto opcode = program.fixed<std::uint8_t>();
    if (opcode >= operandCounts_.size()) {
      advanceAddress(opcode);
      row_.line += lineBase_ + (opcode - operandCounts_.size()) % lineRange_;
      return addRow();
    }
    switch (opcode) {
      case 0: return extended(program.take(program.number()));
      case DW_LNS_copy: return addRow();
      case DW_LNS_advance_pc: row_.address += program.number() * addressUnit_; break;
      case DW_LNS_advance_line: row_.line += program.number(true); break;
      case DW_LNS_set_file: row_.file = program.number(); break;
      case DW_LNS_set_column: row_.column = program.number(); break;
      case DW_LNS_const_add_pc: return advanceAddress(255);
      case DW_LNS_fixed_advance_pc: row_.address += program.fixed<std::uint16_t>(); break;
      default:
        for (unsigned i = 0; i < operandCounts_[opcode]; ++i) program.number();
    }
  }

  // The assembler may write a function's first row twice, and then counts it once.
  void addRow() {
    if (sequence_.rows.size() != 1 || sequence_.rows.back() != row_) sequence_.rows.push_back(row_);
  }

  void advanceAddress(std::uint8_t specialOpcode) {
    row_.address += (specialOpcode - operandCounts_.size()) / lineRange_ * addressUnit_;
  }

  void extended(Cursor operation) {
    switch (operation.fixed<std::uint8_t>()) {
      case DW_LNE_end_sequence:
        unit_.sequences.push_back(std::move(sequence_));
        sequence_ = {};
        row_ = {};
        break;
      case DW_LNE_set_address: sequence_.relocationOffset = operation.at(); break;
      case kInlinedCall: row_.caller = operation.number(); [[fallthrough]];
      case kFunctionName: row_.nameOffset = operation.number(); break;
      default: break;
    }
  }

  unsigned addressUnit_ = 1, lineRange_ = 1;
  int lineBase_ = 0;
  std::vector<std::uint8_t> operandCounts_;  // Of the standard opcodes.
  LineUnit unit_;
  LineSequence sequence_;
  LineRow row_;
};

}  // namespace

std::vector<LineUnit> readLineTable(Bytes section) {
  std::vector<LineUnit> units;
  for (Cursor table(section, 0, kWhat); !table.atEnd();) {
    units.push_back(UnitReader().read(table.take(table.fixed<std::uint32_t>())));
  }
  return units;
}

}  // namespace ocelot::ptx::container
