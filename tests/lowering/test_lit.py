from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.lowering.flags import exact, is_safe, names_includes
from lowerdiff.lowering.lit import RunLine, device_compiles

CC1 = "// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -fcuda-is-device"


def test_lines_that_differ_only_in_path_or_output_are_one_compile():
    source = f"""
{CC1} -std=c++17 -fclangir \\
// RUN:   -target-cpu gfx1200 -D N=2 -emit-cir %s -o %t.cir
// RUN: FileCheck --input-file=%t.cir %s
{CC1} -std=c++17 -target-cpu gfx1200 -DN=2 -emit-llvm %s -o - | FileCheck -DOTHER=1 %s
// RUN: %clang_cc1 -triple x86_64-linux-gnu -emit-llvm %s -o -
"""
    assert device_compiles(source) == [RunLine("gfx1200", ("-O0", "-std=c++17", "-DN=2"))]


def test_driver_lines_are_read_too():
    source = "// RUN: not %clang -x hip --offload-arch=gfx1030 -O1 -ffast-math -c %s 2>&1 | count 0"
    assert device_compiles(source) == [RunLine("gfx1030", ("-O1", "-ffast-math"))]


def test_an_unclosed_quote_is_named():
    with pytest.raises(LowerdiffError, match="cannot read the RUN line"):
        device_compiles(f"{CC1} -DNAME='open %s")


WORDS = [
    *[
        "\n// RUN:",
        "\\\n// RUN:",
        "%clang_cc1",
        "%clang",
        "not",
        "-triple",
        "amdgcn",
        "-target-cpu",
    ],
    *[
        "-target-feature",
        "+wavefrontsize64",
        "-D",
        "X",
        "|",
        ";",
        "'",
        '"',
        "\\",
        "-O2",
        "-o",
        "-I",
    ],
    *["-load", "evil.so", "-fplugin=evil.so", "-Xclang", "-mllvm", "@flags", "-ftime-trace=out"],
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=25))
def test_whatever_a_run_line_says_only_safe_flags_come_out(words):
    with suppress(LowerdiffError):
        for line in device_compiles(f"{CC1} {' '.join(words)}"):
            assert all(is_safe(flag) or names_includes(flag) for flag in line.flags)


@pytest.mark.parametrize(
    "flag",
    [
        *[
            "-fplugin=a.so",
            "-fpass-plugin=a.so",
            "-Xclang=-load",
            "-Xclang",
            "-mllvm",
            "@file",
            "-o",
        ],
        *["-B.", "-Wl,-plugin,a.so", "-Wp,-MD,file", "-save-temps", "-ftime-trace=file", "-MF"],
        *["--config=file", "-fno-integrated-as", "-fuse-ld=a", "-gsplit-dwarf", "-D", "other.hip"],
    ],
)
def test_flags_that_load_code_or_write_files_are_unsafe(flag):
    assert not is_safe(flag)


def test_exact_flags_keep_none_that_may_change_bits():
    flags = ["-Ofast", "-ffast-math", "-Xclang=-ffp-contract=fast", "-fgpu-flush-denormals-to-zero"]
    assert exact(flags) == ("-O3",)
