// Part of the original GPU Ocelot's interface. See docs/plugins.md.
#pragma once

#include <string>
#include <vector>

namespace ir {

using PTXU8 = unsigned char;
using PTXU16 = unsigned short;
using PTXU32 = unsigned int;
using PTXU64 = unsigned long long;
using PTXS32 = int;
using PTXS64 = long long;
using PTXF32 = float;
using PTXF64 = double;

struct PTXOperand {
  // clang-format off
  enum AddressMode {
    Register, Indirect, Immediate, Address, Label, Special, ArgumentList, BitBucket, Invalid
  };
  enum DataType {
    s8, s16, s32, s64, u8, u16, u32, u64, f16, f32, f64, b8, b16, b32, b64, pred,
    TypeSpecifier_invalid
  };
  // clang-format on
  using Array = std::vector<PTXOperand>;

  std::string toString() const { return text; }

  AddressMode addressMode = Invalid;
  std::string identifier;  // Of a register, variable, label or special register.
  unsigned reg = 0;
  int offset = 0;
  union {
    PTXU64 imm_uint = 0;
    PTXS64 imm_int;
    PTXF64 imm_float;
  };
  Array array;  // The elements of a vector or list.
  std::string text;
};

}  // namespace ir
