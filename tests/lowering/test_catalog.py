import json
import re

import pytest

from lowerdiff.lowering.catalog import BUILTINS
from lowerdiff.lowering.hip import HipPath
from lowerdiff.lowering.process import run_tool

SPELLINGS = {
    r"(\w+) __attribute__\(\(ext_vector_type\(4\)\)\)": r"\g<1>4",
    r"^(\w+) (\(.*\)) __attribute__\(\(ext_vector_type\(4\)\)\)$": r"\g<1>4 \2",
    r"_Float16": "half",
    r"_Bool": "bool",
}


def test_the_table_has_the_compilers_own_signatures(clang, tmp_path):
    source = tmp_path / "calls.c"
    source.write_text(
        "".join(f"void f{at}() {{ {each.name}(); }}\n" for at, each in enumerate(BUILTINS))
    )
    flags = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-nogpulib", "-ferror-limit=0"]
    dump = run_tool([clang.path, *flags, "-fsyntax-only", "-Xclang", "-ast-dump=json", source])
    declared = {}
    for node in json.loads(dump.stdout)["inner"]:
        if node.get("name", "").startswith("__builtin_amdgcn_image"):
            declared[node["name"]] = node["type"]["qualType"]
            for pattern, spelling in SPELLINGS.items():
                declared[node["name"]] = re.sub(pattern, spelling, declared[node["name"]])
    assert len(BUILTINS) == 112
    assert declared == {
        each.name: f"{each.result} ({', '.join(parameter.type for parameter in each.parameters)})"
        for each in BUILTINS
    }


@pytest.mark.parametrize("target", ["gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"])
def test_the_table_knows_which_targets_have_each_builtin(clang, target):
    source = "".join(
        f"__device__ int has_{each.short_name} = __has_builtin({each.name});\n" for each in BUILTINS
    )
    ir = HipPath("classic", clang, target, ()).front_end(source)
    present = set(re.findall(r"@has_(\w+) = .* i32 1\b", ir))
    assert present == {each.short_name for each in BUILTINS if each.available_on(target)}
