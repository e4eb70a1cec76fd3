// Part of the original GPU Ocelot's interface. See docs/plugins.md.
#pragma once

#include <cctype>
#include <string>

#include "ocelot/ir/PTXOperand.h"

// Each is spelt as in PTX, but for its case.
// clang-format off
#define OCELOT_ORIGINAL_OPCODES(X)                                                                 \
  X(Abs) X(Add) X(AddC) X(And) X(Atom) X(Bar) X(Bfe) X(Bfi) X(Bfind) X(Bra) X(Brev) X(Brkpt)       \
  X(Call) X(Clz) X(CNot) X(CopySign) X(Cos) X(Cvt) X(Cvta) X(Div) X(Ex2) X(Exit) X(Fma)            \
  X(Isspacep) X(Ld) X(Ldu) X(Lg2) X(Mad24) X(Mad) X(MadC) X(Max) X(Membar) X(Min) X(Mov) X(Mul24)  \
  X(Mul) X(Neg) X(Not) X(Or) X(Pmevent) X(Popc) X(Prefetch) X(Prefetchu) X(Prmt) X(Rcp) X(Red)     \
  X(Rem) X(Ret) X(Rsqrt) X(Sad) X(SelP) X(Set) X(SetP) X(Shfl) X(Shl) X(Shr) X(Sin) X(SlCt)        \
  X(Sqrt) X(St) X(Sub) X(SubC) X(Suld) X(Sured) X(Sust) X(Suq) X(TestP) X(Tex) X(Tld4) X(Txq)      \
  X(Trap) X(Vabsdiff) X(Vadd) X(Vmad) X(Vmax) X(Vmin) X(Vset) X(Vshl) X(Vshr) X(Vsub) X(Vote)      \
  X(Xor) X(Reconverge) X(Phi) X(Nop)
// clang-format on

namespace ir {

struct PTXInstruction {
#define OCELOT_ENUMERATOR(name) name,
  // An instruction that is younger than the original has Invalid_Opcode.
  enum Opcode { OCELOT_ORIGINAL_OPCODES(OCELOT_ENUMERATOR) Invalid_Opcode };
#undef OCELOT_ENUMERATOR
  enum AddressSpace { AddressSpace_Invalid, Const, Global, Local, Param, Shared, Texture, Generic };

  static std::string toString(Opcode which) {
#define OCELOT_NAME(name) #name,
    static const char* const kNames[] = {OCELOT_ORIGINAL_OPCODES(OCELOT_NAME) "invalid"};
#undef OCELOT_NAME
    std::string name = kNames[which];
    for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
    return name;
  }
  static std::string toString(AddressSpace space) {
    static const char* const kNames[] = {"invalid", "const",  "global", "local",
                                         "param",   "shared", "tex",    "generic"};
    return kNames[space];
  }
  std::string toString() const { return text; }

  bool isBranch() const { return opcode == Bra || opcode == Call; }
  bool isCall() const { return opcode == Call; }
  bool isLoad() const { return opcode == Ld || opcode == Ldu; }
  bool isStore() const { return opcode == St; }
  bool isExit() const { return opcode == Exit || opcode == Ret; }

  Opcode opcode = Invalid_Opcode;
  AddressSpace addressSpace = AddressSpace_Invalid;
  PTXOperand::DataType type = PTXOperand::TypeSpecifier_invalid;
  PTXOperand pg;          // The guard.
  PTXOperand d, a, b, c;  // In the order in which they are written.
  unsigned pc = 0;
  std::string text;
};

}  // namespace ir
