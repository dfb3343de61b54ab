"""A folder of MLIR's real tools, with a wrapper round one of them that injects a fault."""

import shlex

from lowerdiff.lowering.spirv.toolchain import find_mlir

from .commands import script

TO_SUBTRACTION = "s/spirv.IMul/spirv.ISub/"
FAULTS = {
    "direct": ("mlir-translate", "--serialize-spirv", "input", TO_SUBTRACTION),
    "roundtrip": ("mlir-translate", "--deserialize-spirv", "output", TO_SUBTRACTION),
    "passes": ("mlir-opt", "canonicalize", "output", TO_SUBTRACTION),
    "llvm": ("mlir-opt", "--convert-spirv-to-llvm", "output", "s/llvm.mul/llvm.sub/"),
}
"""For each path, the arguments of `faulty_mlir` that make it get multiplications wrong."""

MULTIPLIES = """\
spirv.module Logical GLSL450 requires #spirv.vce<v1.4, [Shader, Linkage], []> {
  spirv.func @f(%a: i32, %b: i32) -> i32 "None" {
    %0 = spirv.IMul %a, %b : i32
    spirv.ReturnValue %0 : i32
  }
}
"""


def wrapped_mlir(folder, tool, option, action):
    """`action` is shell, with `$real` and `$input`, for calls that have `option` in them."""
    folder.mkdir()
    real = find_mlir().folder
    for each in real.iterdir():
        if each.name != tool:
            (folder / each.name).symlink_to(each)
    script(
        folder / tool,
        f"real={shlex.quote(str(real / tool))}\n"
        'for each; do [ -f "$each" ] && input=$each; done\n'
        f'case "$*" in *{option}*) {action} ;; *) exec "$real" "$@" ;; esac',
    )
    return str(folder)


def faulty_mlir(folder, tool, option, side, edit):
    """Puts the tool's input or output through a sed script."""
    edit = shlex.quote(edit)
    if side == "input":
        return wrapped_mlir(folder, tool, option, f'sed -i {edit} "$input"; exec "$real" "$@"')
    action = f'made=$("$real" "$@"); status=$?; printf "%s\\n" "$made" | sed {edit}; exit $status'
    return wrapped_mlir(folder, tool, option, action)
