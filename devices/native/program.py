"""Link objects into a confined program, and run its entries."""

import platform
import re
import signal
import socket
import struct
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...corpus.errors import LowerdiffError
from ...corpus.launch import Outputs
from ...lowering.process import Finished, run_tool, scratch
from .arena import ADDRESS, SIZE, Arena

# Naming the segments keeps an object from adding one, such as a request for an interpreter.
_SCRIPT = """
ENTRY(lowerdiff_start)
ARENA = {address}; ARENA_BYTES = {size};
PHDRS {{ code PT_LOAD FLAGS(5); data PT_LOAD FLAGS(6); stack PT_GNU_STACK FLAGS(6); }}
SECTIONS {{
  . = 0x400000;
  .text : {{ *(.text .text.*) *(.rodata .rodata.*) . = ALIGN(8); ENTRIES = .; {entries} }} :code
  . = ALIGN(4096);
  .data : {{
    lowerdiff_shared_start = .; *(.lowerdiff.shared) lowerdiff_shared_end = .;
    *(.data .data.* .got)
  }} :data
  .bss : {{ *(.bss .bss.* COMMON) }} :data
  ASSERT(. < ARENA, "the program's variables are too large")
  /DISCARD/ : {{ *(.init_array* .fini_array* .eh_frame .interp .note*) }}
}}
"""
_SYMBOL = re.compile(r"[\w.$]+", re.ASCII)
_HEADER = struct.Struct("<16x2q7Q")
_PAUSE_LIMIT = 5000
_CLOCK_SECONDS = 30
_ENDINGS = {
    0: Outputs("ok"),
    -signal.SIGPROF: Outputs("endless", "out of CPU time"),
    -signal.SIGILL: Outputs("fault", "a trap"),
    -signal.SIGFPE: Outputs("fault", "a division by zero, or one that overflows"),
    -signal.SIGSEGV: Outputs("fault", "a bad memory access"),
    -signal.SIGBUS: Outputs("fault", "a bad memory access"),
    -signal.SIGSYS: Outputs("unsupported", "the code makes a system call"),
}


@cache
def native_refusal() -> str | None:
    """Why this machine cannot run code for x86-64-v3, the level with F16C and FMA."""
    if platform.machine() != "x86_64":
        return "native runs need an x86-64 CPU"
    with Path("/proc/cpuinfo").open() as lines:
        flags = next((line.split() for line in lines if line.startswith("flags")), [])
    return None if {"avx2", "bmi2", "f16c", "fma"} <= set(flags) else "native runs need AVX2"


@dataclass(frozen=True)
class Executable:
    path: Path
    entries: tuple[str, ...]

    def run(
        self,
        entry: str,
        arena: Arena,
        arguments: Sequence[int] = (),
        *,
        seconds: float = 1,
        on_pause: Callable[[], None] = lambda: None,
    ) -> Outputs:
        """Call `entry` with up to six integers or addresses, for that much CPU time.

        The outputs hold only the status: results are in the arena. `on_pause` serves each call
        that the code makes to `lowerdiff_pause`.
        """
        timer = divmod(round(seconds * 1e6), 10**6)
        padded = [*arguments, *[0] * (6 - len(arguments))]
        arena.write(ADDRESS, _HEADER.pack(*timer, self.entries.index(entry), *padded))
        ours, theirs = socket.socketpair()
        with ours:
            try:
                with theirs:
                    child = subprocess.Popen(
                        [self.path],
                        env={},
                        stdin=theirs.fileno(),
                        stdout=arena.descriptor,
                        stderr=subprocess.DEVNULL,
                        process_group=0,
                    )
            except OSError as error:
                raise LowerdiffError(f"native code cannot start: {error.strerror}") from error
            try:
                return _attend(child, ours, on_pause)
            finally:
                child.kill()
                child.wait()


def _attend(
    child: subprocess.Popen[bytes], channel: socket.socket, on_pause: Callable[[], None]
) -> Outputs:
    channel.settimeout(_CLOCK_SECONDS)
    try:
        if not channel.recv(1):
            return Outputs("unsupported", "native code cannot be confined: seccomp is missing")
        for _ in range(_PAUSE_LIMIT):
            channel.send(b".", socket.MSG_NOSIGNAL)
            if not channel.recv(1):
                break
            on_pause()
        else:
            return Outputs("endless", "out of steps")
    except TimeoutError:
        return Outputs("unsupported", "native code stalled")
    except ConnectionError:
        pass
    status = child.wait()
    return _ENDINGS.get(status, Outputs("unsupported", f"native code ended with status {status}"))


@dataclass(frozen=True)
class Linker:
    """Its objects must come from a source without inline assembly, which could patch `start.s`."""

    lld: str
    ir_compiler: tuple[str, ...]
    """A command that makes an object of the `start.ll -o start.o` after it: clang's or llc's."""

    def link(
        self, objects: Sequence[Path], entries: Sequence[str], output: Path
    ) -> Executable | Finished:
        """The program, or the failed link. A call to anything outside `objects` fails it."""
        for entry in entries:
            if not _SYMBOL.fullmatch(entry):
                raise LowerdiffError(f"{entry!r} is not the name of a function")
        table = " ".join(f'QUAD("{entry}")' for entry in entries)
        with scratch() as folder:
            start, script = folder / "start.o", folder / "program.ld"
            start.write_bytes(_start_object(self.ir_compiler))
            script.write_text(_SCRIPT.format(address=ADDRESS, size=SIZE, entries=table))
            options = ["-static", "--no-dependent-libraries", "--threads=1", "--error-limit=0"]
            linked = run_tool([self.lld, *options, "-T", script, start, *objects, "-o", output])
        return Executable(output, tuple(entries)) if linked.ok else linked


@cache
def _start_object(ir_compiler: tuple[str, ...]) -> bytes:
    # Wrapped as IR, which clang and llc both take: a toolchain may have only one of them.
    assembly = Path(__file__).with_name("start.s").read_text().replace('"', r"\22")
    with scratch() as folder:
        (folder / "start.ll").write_text(
            f'target triple = "x86_64-unknown-linux-gnu"\nmodule asm "{assembly}"\n'
        )
        compiled = run_tool([*ir_compiler, "start.ll", "-o", "start.o"], cwd=folder)
        if not compiled.ok:
            raise LowerdiffError(f"{ir_compiler[0]} has no x86-64 back end, which native runs need")
        return (folder / "start.o").read_bytes()
