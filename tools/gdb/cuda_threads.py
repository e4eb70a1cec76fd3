"""What `ocelot gdb` loads into gdb. Kernels can be debugged without it, with less comfort."""

import re
import struct
from pathlib import Path
from typing import Any

import gdb  # type: ignore[import]


def is_shadow(symtab: Any) -> bool:
    """Whether Ocelot made this code, to stand for a kernel or a device function."""
    return symtab is not None and bool(symtab.producer == "Ocelot")


def quietly(command: str) -> None:
    gdb.execute(f"with confirm off -- {command}", to_string=True)


class Previews:
    """Gives gdb the symbols of the program's kernels for as long as the program is not running."""

    SPACING = 1 << 28

    def __init__(self, folder: Path) -> None:
        self.files = [re.sub(r"""([\s\\'"])""", r"\\\1", str(file)) for file in sorted(folder.glob("*.o"))]
        self.loaded = False
        self.load()
        gdb.events.new_objfile.connect(self.unload)
        gdb.events.exited.connect(self.load)

    def load(self, _event: Any = None) -> None:
        if self.loaded or gdb.selected_inferior().num != 1:
            return
        self.loaded = True
        for number, file in enumerate(self.files, 1):
            quietly(f"add-symbol-file {file} -o {number * self.SPACING}")

    def unload(self, _event: Any) -> None:
        """At the first library. Before that, gdb would look for breakpoints in a program that it has not relocated."""
        if not self.loaded or gdb.selected_thread() is None:
            return
        self.loaded = False
        for file in self.files:
            quietly(f"remove-symbol-file {file}")


class Place:
    """One of a breakpoint's locations."""

    def __init__(self, location: Any) -> None:
        self.location = location
        self.symtab = gdb.find_pc_line(location.address).symtab
        self.library = Path(gdb.solib_name(location.address) or "").name
        described = gdb.execute(f"info symbol {location.address}", to_string=True)
        self.function = re.split(r"( \+ \d+)? in section ", described)[0]

    def is_in_kernel(self) -> bool:
        """Of a shadow's functions, only the kernels are global."""
        if not is_shadow(self.symtab):
            return False
        block = gdb.block_for_pc(self.location.address)
        while not block.superblock.is_static:
            block = block.superblock
        return any(symbol.linkage_name == block.function.linkage_name for symbol in self.symtab.global_block())

    def is_in_ocelot(self) -> bool:
        return self.library.startswith(("libocelot", "libLLVM"))

    def is_in_runtime(self) -> bool:
        named = re.fullmatch(r"_*cuda[A-Z]\w*", self.function)
        return named is not None and (self.symtab is None or self.is_in_ocelot())


class Breakpoints:
    """Disables the locations that the user cannot have meant."""

    def __init__(self) -> None:
        self.seen: dict[int, set[int]] = {}
        gdb.events.breakpoint_created.connect(self.update)
        gdb.events.breakpoint_modified.connect(self.update)
        gdb.events.breakpoint_created.connect(self.warn_of_watchpoint)

    @staticmethod
    def warn_of_watchpoint(point: Any) -> None:
        if point.expression is not None and Focus.current():
            gdb.write("warning: gdb does not see what kernels write. `ocelot debug` can watch that.\n", gdb.STDERR)

    def update(self, point: Any) -> None:
        if point.type != gdb.BP_BREAKPOINT:
            return
        addresses = {location.address for location in point.locations}
        if self.seen.get(point.number) == addresses:
            return
        self.seen[point.number] = addresses
        places = [Place(location) for location in point.locations]
        # gdb takes a location's state from the earlier one in a function of that name, which may be the host's.
        if point.condition and any(is_shadow(place.symtab) for place in places):
            quietly(f"condition -force {point.number} {point.condition}")
        kernels = {place.function for place in places if place.is_in_kernel()}
        is_in_program = not all(place.is_in_ocelot() for place in places)
        for place in places:
            if place.function in kernels:
                # The host function that launches a kernel has its name and lines.
                self.enable(place, is_shadow(place.symtab))
            elif place.is_in_runtime():
                # Ocelot writes a jump over the static runtime, and gdb would put a byte of that back.
                self.enable(place, place.library.startswith("libocelot.so"))
            elif is_in_program and place.is_in_ocelot():
                self.enable(place, False)

    @staticmethod
    def enable(place: Place, wanted: bool) -> None:
        if place.location.enabled != wanted:
            place.location.enabled = wanted


class Focus:
    """Names the CUDA thread in which the program has stopped, if that is another than before."""

    def __init__(self) -> None:
        self.last = ""
        gdb.events.stop.connect(self.announce)
        gdb.events.exited.connect(self.forget)

    def forget(self, _event: Any) -> None:
        self.last = ""

    def announce(self, _event: Any) -> None:
        current = self.current()
        if current and current != self.last:
            gdb.write(f"[Switching to CUDA {current}]\n")
        self.last = current
        if gdb.selected_thread() is not None and gdb.newest_frame().name() == "cuda_thread":
            gdb.write("[The CUDA thread has ended. `continue` runs the others]\n")

    @staticmethod
    def current() -> str:
        if gdb.selected_thread() is None:
            return ""
        frame = gdb.newest_frame()
        if not is_shadow(frame.find_sal().symtab):
            return ""

        def triple(name: str) -> str:
            value = frame.read_var(name, frame.block().static_block)
            return "({},{},{})".format(*(int(value[axis]) for axis in "xyz"))

        return f"block {triple('blockIdx')}, thread {triple('threadIdx')}"


class Requests:
    """The file that the program reads as the struct of executive/llvm/stepping/requests.h."""

    NUMBERS = r"\s*\(?\s*(\d{1,10}(?:\s*,\s*\d{1,10}){0,2})\s*\)?\s*"
    ANY = [-1] * 6

    def __init__(self, folder: Path) -> None:
        self.file = (folder / "requests").open("r+b", buffering=0)

    def stop_only(self, text: str) -> None:
        self.write(0, self.coordinates(text))

    def show(self, text: str) -> None:
        """It takes effect as soon as the program goes on."""
        self.write(6, [*self.coordinates(text), 1])

    def withdraw(self) -> None:
        self.write(12, [0])

    def write(self, first: int, numbers: list[int]) -> None:
        self.file.seek(4 * first)
        self.file.write(struct.pack(f"{len(numbers)}i", *numbers))

    def coordinates(self, text: str) -> list[int]:
        named = list(self.ANY)
        while text:
            found = re.match("(block|thread)" + self.NUMBERS, text)
            numbers = [int(number) for number in found[2].split(",")] if found else []
            if not found or max(numbers) >= 1 << 31:
                raise gdb.GdbError(f"Expected `block X,Y,Z` or `thread X,Y,Z` but found `{text}`.")
            first = 0 if found[1] == "block" else 3
            named[first : first + 3] = (numbers + [0, 0])[:3]
            text = text[found.end() :]
        return named


class Cuda(gdb.Command):  # type: ignore[misc]
    """Go to another CUDA thread of the launch that has stopped. No thread runs meanwhile.
    Usage: cuda [block X,Y,Z] [thread X,Y,Z]
    Y and Z may be left out. With no arguments it names the current thread. In host code,
    as after Ctrl-C, it runs the program until a kernel is at work, and stops there."""

    def __init__(self, requests: Requests) -> None:
        super().__init__("cuda", gdb.COMMAND_RUNNING, prefix=True)
        self.requests = requests

    def invoke(self, argument: str, _from_tty: bool) -> None:
        self.dont_repeat()
        if gdb.selected_thread() is None:
            raise gdb.GdbError("The program is not being run.")
        if not argument and Focus.current():
            gdb.write(f"CUDA {Focus.current()}\n")
            return
        if argument and not Focus.current():
            raise gdb.GdbError("The program has not stopped in a kernel.")
        self.requests.show(argument)
        try:
            gdb.execute("continue")
        finally:
            self.requests.withdraw()


class CudaOnly(gdb.Command):  # type: ignore[misc]
    """Let only some CUDA threads stop at breakpoints.
    Usage: cuda only [block X,Y,Z] [thread X,Y,Z]
    The others pass at full speed, which they do not under a breakpoint's condition.
    With no arguments, all threads stop again."""

    def __init__(self, requests: Requests) -> None:
        super().__init__("cuda only", gdb.COMMAND_BREAKPOINTS)
        self.requests = requests

    def invoke(self, argument: str, _from_tty: bool) -> None:
        self.requests.stop_only(argument)


def install(folder: Path) -> None:
    Previews(folder)
    Focus()
    requests = Requests(folder)
    Cuda(requests)
    CudaOnly(requests)
    if hasattr(gdb, "BreakpointLocation"):  # Since gdb 13.
        Breakpoints()


install(Path(__file__).parent)
