#!/usr/bin/env python3
"""Print the coverage table of docs/api.md, from the symbols that the built libocelot.so defines."""

import argparse
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# A function belongs to the first group whose pattern is found in its name.
GROUPS = {
    "EGL streams, VDPAU and external resources": "EGL|Egl|VDPAU|External|NvSci|RDMA|Luid",
    "[OpenGL](opengl.md)": "Graphics|GL",
    "Sharing between processes": "Ipc|MemPool(Export|Import)|HandleForAddressRange",
    "Texture references and the launch calls of CUDA 3": "TexRef|SurfRef|^cuParam|^cuLaunch(Grid|$)|FuncSet(Block|SharedSize)",
    "Green contexts and multicast": "Green|Dev(Sm)?Resource|ExecAffinity|Multicast",
    "Logs, checkpoints and core dumps": "Logs|Checkpoint|Coredump|Notification",
    "Graphs and capture": "Graph|Captur|UserObject",
    "Arrays, textures, surfaces, tensor maps": "Array|Tex|Surf|Channel|Memcpy(A|.)toA|MemcpyAto|TensorMap",
    "Copies and fills": "Memcpy|Memset",
    "Memory, pools and mappings": "Mem(?!Config|PerBlock)|Malloc|Free|Host(Alloc|Get|Reg|Unreg)|Pointer|SymbolAddress|SymbolSize",
    "Streams and events": "Stream(?!PriorityRange)|Event|HostFunc",
    "Modules, functions and launches": "Module|Library|Link|Func|Kernel|Launch|Occupancy",
    "Devices, contexts and errors": "",
}
MOST_NAMED = 12


def functions(library: Path) -> dict[str, bool]:
    """Whether the newest form of each function is implemented. Those that are not are weak symbols."""
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    symbols = sorted((name.split("@")[0], kind) for _, kind, name in map(str.split, listing.splitlines()))
    return {
        re.sub(r"_v\d$", "", name): kind == "T"
        for name, kind in symbols
        if name.startswith("cu") and not name.startswith("cuda12_") and not name.endswith(("_ptsz", "_ptds", "ExportTable"))
    }


def row(group: str, members: dict[str, bool]) -> str:
    def count(runtime: bool) -> str:
        states = [done for name, done in members.items() if name.startswith("cuda") == runtime]
        return f"{sum(states)} of {len(states)}" if states else ""

    missing = [f"`{name}`" for name, done in members.items() if not done]
    if len(missing) == len(members):
        missing = ["All"]
    elif len(missing) > MOST_NAMED:
        missing[MOST_NAMED:] = [f"and {len(missing) - MOST_NAMED} more"]
    return f"| {group} | {count(True)} | {count(False)} | {', '.join(missing)} |\n"


def table(library: Path) -> str:
    groups: dict[str, dict[str, bool]] = {group: {} for group in GROUPS}
    for name, done in functions(library).items():
        groups[next(group for group, pattern in GROUPS.items() if re.search(pattern, name))][name] = done
    rows = (row(group, members) for group, members in reversed(groups.items()))
    return "| Group | Runtime | Driver | Missing |\n| --- | --- | --- | --- |\n" + "".join(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path, default=ROOT / "build")
    parser.add_argument("--write", action="store_true", help="put it into docs/api.md")
    options = parser.parse_args()
    text = table(options.build / "lib" / "libocelot.so")
    if options.write:
        page = ROOT / "docs" / "api.md"
        page.write_text(re.sub(r"\| Group \| Runtime .*\n(\|.*\n)*", text, page.read_text()))
    else:
        print(text, end="")


if __name__ == "__main__":
    main()
