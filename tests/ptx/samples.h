#pragma once

#include <string>

#include "ptx/module.h"
#include "ptx/printer.h"

namespace ocelot::ptx::test {

inline const std::string kHeader = ".version 9.0\n.target sm_90a\n.address_size 64\n";

// The instructions, printed and separated by spaces.
inline std::string listing(const Body& body) {
  std::string text;
  for (const Instruction& instruction : body.instructions) {
    text += (text.empty() ? "" : " ") + print(instruction, body);
  }
  return text;
}

// Uses every part of the grammar once.
inline const std::string kEverything = kHeader + R"ptx(
.pragma "nounroll";
.extern .func (.param .b32 result) vprintf(.param .b64 format, .param .b64 values);
.func (.reg .v2 .f32 out) twice(.reg .f32 in)
.func (.reg .v2 .f32 out) other(.reg .f32 in);
.entry kernel(.param .u64 .ptr .global .align 16 data, .param .align 8 .b8 blob[24]);
.global .align 4 .s32 grid[3][2] = {{1, 2}, {-3}};
.global .attribute(.managed) .u64 pointers[] = {generic(grid)+4, grid, twice};
.global .u8 packed[3] = {1, 0xff00(generic(grid)+8), 0xff00(0x1234)};
.weak .const .v2 .f32 pairs[2] = {{1.5, 0f40000000}, {-0.1}};
.common .global .f64 shared_value;
.global .u64 functions[1] = {twice};
.global .samplerref sampler = { filter_mode = nearest, addr_mode_0 = 1 };
.global .texref texture;
.global .u16 ranged<2>;
.extern .shared .align 16 .b8 dynamic[];
.func (.reg .v2 .f32 out) twice(.reg .f32 in) { mov.f32 out.x, in; mov.f32 out.g, in; ret; }
.alias other, twice;
.visible .entry kernel(.param .u64 .ptr .global .align 16 data, .param .align 8 .b8 blob[24])
.maxntid 128, 1, 1 .pragma "nounroll"; .explicitcluster
{
  .reg .pred p, %p<2>; .reg .b32 %r<10>; .reg .b64 %rd<4>; .reg .v2 .f32 v; .reg .f32 f;
  .local .align 8 .b8 depot[16];
  .loc 1 7 30
  .loc 2 4 71, function_name $L__info_string0+2, inlined_at 1 7 30
  ld.param.u64 %rd1, [data];  /* } */
  .loc 1 0 1
  @!p bra DONE; // }
  setp.lt.and.s32 %p0|%p1, %r1, -(1 << 4), !p;
  vmad.s32.s32.s32 %r1, -%r2.b1, %r3.h0, %r4;
  tex.2d.v4.f32.s32 {f, _, _, _}|p, [texture, sampler, {%r1, %r2}];
  mov.u32 %r5, %tid.y;
  { .reg .b32 %r<2>; .param .b64 depot; DONE: st.param.b64 [depot+0], %rd1; mov.b32 %r1, %r2; bra DONE; }
  cases: .branchtargets DONE, L<2>;
  brx.idx %r1, cases;
L0: shape: .callprototype (.reg .v2 .f32 _) _ (.reg .f32 _) .noreturn;
L1: callees: .calltargets twice, other;
  call (v), %rd1, (f), shape;
  call (v), %rd1, (f), callees;
  call.uni (v), %rd1, (f), functions;
  .pragma "nounroll";
DONE:
}
.file 1 "C:\\src\\caf\303\251.cu", 1700000000, 512
.file 2 "/include" "inline.h"
@@DWARF .byte 0x01, 0x11
.section .debug_str { $L__info_string0: .b8 1,1,95,90,49,102
.b8 105,0 }
.section .debug_info { .b32 .debug_abbrev+4 .b64 DONE-L0 }
)ptx";

}  // namespace ocelot::ptx::test
