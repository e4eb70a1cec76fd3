// Makes docs/instructions.md. With OCELOT_WRITE_DOCS set it writes the page; otherwise it compares.
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "executive/emulated/lowering/registry.h"
#include "tests/executive/machine.h"

namespace ocelot::test {
namespace {

using ptx::Opcode;

// What the manual has and Ocelot refuses. Each example is tried, so a gap cannot outlive its cause.
struct Gap {
  std::vector<Opcode> opcodes;
  const char* what;
  const char* example;
  const char* declarations = "";
};

const std::vector<Gap> kGaps{
    {{Opcode::Tcgen05}, "sm_100 and later", "tcgen05.fence::before_thread_sync;"},
    {{Opcode::Clusterlaunchcontrol},
     "sm_100 and later",
     "{ .reg .b128 q; clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p0, q; }"},
    {{Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Fma},
     "`.f32x2` (sm_100)",
     "add.f32x2 %rd0, %rd1, %rd2;"},
    {{Opcode::Min, Opcode::Max}, "three sources (sm_100)", "min.f32 %f0, %f1, %f2, %f3;"},
    {{Opcode::Cvt},
     "6- and 4-bit floats, `.ue8m0x2`, `.rs` (sm_100)",
     "cvt.rs.f16x2.f32 %r0, %f0, %f1, %r1;"},
    {{Opcode::Ld, Opcode::St},
     "32 bytes at once (sm_100)",
     "ld.global.v4.b64 {%rd0, %rd1, %rd2, %rd3}, [%out];"},
    {{Opcode::St}, "`.bulk` (sm_100)", "st.bulk.shared::cta [%r0], 64, 0;"},
    {{Opcode::Redux}, "`.f32` (sm_100)", "redux.sync.min.f32 %f0, %f1, -1;"},
    {{Opcode::Ldmatrix, Opcode::Stmatrix},
     "8-bit shapes (sm_100)",
     "ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%r0, %r1}, [%r2];"},
    {{Opcode::Mma},
     "`.kind` and block scaling (sm_120)",
     "mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e4m3.e4m3.f32 {%f0, %f1, %f2, %f3},"
     "{%r0, %r1, %r2, %r3}, {%r4, %r5}, {%f0, %f1, %f2, %f3};"},
    {{Opcode::Cp},
     "`.cta_group`, gather, scatter and wide im2col modes (sm_100)",
     "cp.async.bulk.prefetch.tensor.2d.L2.global.tile::gather4 [%out, {%r0, %r1, %r2, %r3, %r4}];"},
    {{Opcode::Multimem},
     "it fails when run: the device has no multicast addresses",
     "multimem.st.relaxed.sys.global.u32 [%out], %r0;"},
    {{Opcode::Tex, Opcode::Tld4, Opcode::Txq, Opcode::Suld, Opcode::Sust, Opcode::Sured,
      Opcode::Suq},
     "sampler and surface references (use objects)",
     "suq.width.b32 %r0, [s];",
     ".global .surfref s;"},
    {{Opcode::Tex},
     "multisample textures",
     "tex.2dms.v4.f32.s32 {%f0, %f1, %f2, %f3}, [%out, {%r0, %r1, %r2, %r3}];"},
};

std::string table() {
  std::string text = "| Opcode | Runs | Refused |\n|---|---|---|\n";
  for (std::size_t i = 0; i < ptx::kOpcodeCount; ++i) {
    const auto opcode = static_cast<Opcode>(i);
    std::string missing;
    for (const Gap& gap : kGaps) {
      if (std::ranges::count(gap.opcodes, opcode) != 0)
        missing += (missing.empty() ? "" : "; ") + std::string(gap.what);
    }
    const bool runs = emulated::Registry::instance().knows(opcode) && opcode != Opcode::Multimem;
    INFO(ptx::nameOf(opcode));
    CHECK((runs || !missing.empty()));
    text += fmt::format("| `{}` | {} | {} |\n", ptx::nameOf(opcode), runs ? "yes" : "no", missing);
  }
  return text;
}

TEST_CASE("each listed gap is one, and is named") {
  for (const Gap& gap : kGaps) {
    INFO(gap.example);
    std::string message;
    try {
      message = Machine({gap.example, gap.declarations}).launch({}, {32}).message;
    } catch (const Error& error) {
      message = error.what();
    }
    INFO(message);
    CHECK(std::ranges::any_of(gap.opcodes, [&](Opcode opcode) {
      return message.find(ptx::nameOf(opcode)) != std::string::npos;
    }));
  }
}

TEST_CASE("the table of instructions in the docs is current") {
  const std::string path = OCELOT_SOURCE_DIR "/docs/instructions.md";
  std::ostringstream page;
  page << std::ifstream(path).rdbuf();
  const std::string current = page.str().substr(0, page.str().find("| Opcode |")) + table();
  if (std::getenv("OCELOT_WRITE_DOCS") != nullptr) std::ofstream(path) << current;
  CHECK(page.str() == current);
}

}  // namespace
}  // namespace ocelot::test
