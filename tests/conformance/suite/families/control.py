"""Calls, indirect branches, the stack, and arrays indexed by a register."""

from collections.abc import Iterator

from ..domains import noise
from ..form import Form
from ..operands import table
from ..ptxtypes import B32, B64

_OPERANDS = table(noise(B32), noise(B32), noise(B64), extra=256)


def _form(name: str, body: str, *declarations: str, results: int = 1) -> Form:
    return Form(name, _OPERANDS, [B32] * results, body.strip().splitlines(), declarations=declarations)


def _unary(name: str, statements: str) -> str:
    return f".func (.reg .b32 r) $K_{name}(.reg .b32 n) {{ .reg .pred p; .reg .b32 m; {statements} ret; }}"


def _unary_by_parameter(name: str, statement: str) -> str:
    body = f".reg .b32 m; ld.param.b32 m, [n]; {statement} st.param.b32 [r], m; ret;"
    return f".func (.param .b32 r) $K_{name}(.param .b32 n) {{ {body} }}"


def _direct_calls() -> Iterator[Form]:
    yield _form("call/registers", "call (%d0), $K_f, (%a0);", _unary("f", "mad.lo.u32 r, n, n, 7;"))
    yield _form("call/literal", "call.uni (%d0), $K_f, (-9);", _unary("f", "mov.u32 m, %laneid; mad.lo.u32 r, n, m, 7;"))
    body = ".reg .pred %q;\nmov.b32 %d0, 5;\nsetp.lt.s32 %q, %a1, 0;\n@%q call (%d0), $K_f, (%a0);"
    yield _form("call/guarded", body, _unary("f", "not.b32 r, n;"))
    fibonacci = (
        "mov.u32 r, n; setp.lt.u32 p, n, 2; @p ret; sub.u32 m, n, 1; call (r), $K_f, (m);"
        "sub.u32 m, n, 2; call (m), $K_f, (m); add.u32 r, r, m;"
    )
    yield _form("call/recursive", "rem.u32 %a0, %a0, 11;\ncall (%d0), $K_f, (%a0);", _unary("f", fibonacci))
    yield _form("call/exit", "call (%d0), $K_f, (%a0);", _unary("f", "setp.lt.s32 p, n, 0; @p exit; mov.u32 r, n;"))
    body = """
        .reg .pred %q;
        setp.lt.s32 %q, %a1, 0;
        @%q bra OTHER;
        call (%d0), $K_f, (%a0);
        bra END;
        OTHER: call (%d0), $K_f, (%a1);
        END:"""
    yield _form("call/shuffle-from-two-calls", body, _unary("f", "shfl.sync.bfly.b32 r, n, 5, 31, -1;"))
    callee = """.func (.param .align 8 .b8 r[24]) $K_f(.param .b32 i, .param .align 8 .b8 s[24]) {
        .reg .b32 a, b; .reg .b64 at, w;
        ld.param.b32 a, [i]; and.b32 a, a, 15; mov.u64 at, s; mad.wide.u32 at, a, 1, at; ld.local.s8 b, [at];
        ld.param.b64 w, [s+16]; st.param.b64 [r+8], w; st.param.b32 [r+20], b; ret; }"""
    body = """
        .param .b32 i; .param .align 8 .b8 s[24]; .param .align 8 .b8 r[24];
        st.param.b32 [i], %a1;
        st.param.v2.b32 [s], {%a0, %a1};
        st.param.b64 [s+8], %a2;
        st.param.b64 [s+16], %a2;
        call (r), $K_f, (i, s);
        ld.param.b32 %d0, [r+12];
        ld.param.b32 %d1, [r+20];"""
    yield _form("call/structures", body, callee, results=2)


def _indirect_calls() -> Iterator[Form]:
    statements = ("not.b32 m, m;", "brev.b32 m, m;", "popc.b32 m, m;")
    functions = [_unary_by_parameter(f"f{i}", statement) for i, statement in enumerate(statements)]
    pointers = ".global .u64 $K_table[3] = {$K_f0, $K_f1, $K_f2};"
    targets = {
        "prototype": ("P: .callprototype (.param .b32 _) _ (.param .b32 _);", "P"),
        "calltargets": ("T: .calltargets $K_f0, $K_f1, $K_f2;", "T"),
        "table": ("", "$K_table"),
    }
    for label, (declaration, name) in targets.items():
        body = f"""
            .reg .b64 %f; .param .b32 n; .param .b32 r;
            rem.u32 %a1, %a1, 3;
            mov.u64 %f, $K_table;
            mad.wide.u32 %f, %a1, 8, %f;
            ld.global.u64 %f, [%f];
            {declaration}
            st.param.b32 [n], %a0;
            call (r), %f, (n), {name};
            ld.param.b32 %d0, [r];"""
        yield _form(f"call/indirect-{label}", body, *functions, pointers)


def _indexed_branches() -> Iterator[Form]:
    for opcode, index in (("brx.idx", "%a1"), ("brx.idx.uni", "%block")):
        body = f"""
            rem.u32 %a1, {index}, 4;
            mov.b32 %d0, %a0;
            T: .branchtargets C, A, B, A;
            {opcode} %a1, T;
            A: add.u32 %d0, %d0, 100;
            B: brev.b32 %d0, %d0;
            bra END;
            C: not.b32 %d0, %d0;
            END:"""
        yield _form(opcode, body)


def _stack() -> Iterator[Form]:
    body = """
        .reg .b64 %top, %first, %second, %size;
        and.b32 %a1, %a1, 60;
        mad.wide.u32 %size, %a1, 1, 4;
        alloca.u64 %first, %size, 16;
        mad.wide.u32 %first, %a1, 1, %first;
        st.local.b32 [%first], %a0;
        stacksave.u64 %top;
        alloca.u64 %second, 8;
        st.local.b64 [%second], %a2;
        ld.local.b32 %d1, [%second+4];
        stackrestore.u64 %top;
        ld.local.b32 %d0, [%first];"""
    yield _form("alloca.u64", body, results=2)


def _arrays() -> Iterator[Form]:
    for space in ("global", "const"):
        array = f".{space} .u32 $K_data[6] = {{0x11, 0x2200, 0x330000, 0x44000000, 0x55, 0x66}};"
        body = f"and.b32 %a0, %a0, 3;\nld.{space}.u32 %d0, $K_data[%a0+1];\nld.{space}.u32 %d1, $K_data[2];"
        yield _form(f"ld.{space}.u32/indexed-array", body, array, results=2)


def forms() -> Iterator[Form]:
    yield from _direct_calls()
    yield from _indirect_calls()
    yield from _indexed_branches()
    yield from _stack()
    yield from _arrays()
