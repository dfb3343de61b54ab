import subprocess

import pytest

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.devices.native import Arena, Executable, Linker

SOURCE = r"""
void lowerdiff_pause(void);
int counter = 5;
__attribute__((constructor)) static void early(void) { counter = 99; }
void count(int *out, long step) { *out = counter += step; }
void twice(int *out) { *out = 1; lowerdiff_pause(); *out *= 2; }
void shift(char *text, long to, long from, long size) {
  __builtin_memmove(text + to, text + from, size);
}
void spin(void) { for (volatile int i = 1; i;); }
void chatter(void) { for (;;) lowerdiff_pause(); }
void trap(void) { __builtin_trap(); }
void stray(void) { *(volatile int *)8 = 0; }
void ask_the_kernel(long number, long a, long b, long c) {
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
}
"""
ENTRIES = ["count", "twice", "shift", "spin", "chatter", "trap", "stray", "ask_the_kernel"]


def link(clang, folder, source, entries):
    command = [clang.path, "-x", "c", "-c", "-", "-o", folder / "code.o"]
    subprocess.run(command, input=source, text=True, check=True)
    linker = Linker(clang.tool("ld.lld"), (clang.path, "-c"))
    return linker.link([folder / "code.o"], entries, folder / "program")


@pytest.fixture(scope="module")
def program(clang, tmp_path_factory):
    return link(clang, tmp_path_factory.mktemp("native"), SOURCE, ENTRIES)


@pytest.fixture
def arena():
    with Arena() as arena:
        yield arena


def test_each_run_starts_afresh_and_no_constructor_runs(program, arena):
    out = arena.reserve(4)
    for _ in range(2):
        assert program.run("count", arena, [out, 2]).status == "ok"
        assert arena.read(out, 1) == b"\7"


def test_a_pause_hands_the_arena_over(program, arena):
    out = arena.reserve(4)
    program.run("twice", arena, [out], on_pause=lambda: arena.write(out, b"\4"))
    assert arena.read(out, 1) == b"\x08"


@pytest.mark.parametrize(("to", "start", "expected"), [(2, 0, b"ababcd"), (0, 2, b"cdefef")])
def test_memmove_takes_overlaps(program, arena, to, start, expected):
    text = arena.add(b"abcdef")
    program.run("shift", arena, [text, to, start, 4])
    assert arena.read(text, 6) == expected


@pytest.mark.parametrize(
    ("entry", "status"),
    [("spin", "endless"), ("chatter", "endless"), ("trap", "fault"), ("stray", "fault")],
)
def test_a_bad_ending_is_named(program, arena, entry, status):
    assert program.run(entry, arena, seconds=0.1).status == status


def test_a_file_cannot_be_made(program, arena, tmp_path):
    creat, path = 85, arena.add(bytes(tmp_path / "made"))
    ended = program.run("ask_the_kernel", arena, [creat, path, 0o600])
    assert (ended.status, ended.reason) == ("unsupported", "the code makes a system call")
    assert not (tmp_path / "made").exists()


def test_only_the_socket_can_be_written(program, arena):
    write, arena_file = 1, 1
    ended = program.run("ask_the_kernel", arena, [write, arena_file, arena.add(b"x"), 1])
    assert ended.reason == "the code makes a system call"


def test_a_call_out_of_the_module_does_not_link(clang, tmp_path):
    source = '#pragma comment(lib, "c")\nint getpid(void); int entry(void) { return getpid(); }'
    failed = link(clang, tmp_path, source, ["entry"])
    assert not isinstance(failed, Executable)
    assert "undefined symbol: getpid" in failed.stderr


def test_an_entry_cannot_add_to_the_linker_script(clang, tmp_path):
    with pytest.raises(LowerdiffError, match="not the name of a function"):
        link(clang, tmp_path, "", ['a") INPUT("b'])
