"""Compilers with a known fault: the real clang, behind a script that edits the CIR path's IR."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path

_WRAPPER = """#!/bin/sh
# {name}
clang={clang}
case " $* " in
  *" -emit-cir "*) exec "$clang" "$@" ;;
  *" -fclangir "*) ;;
  *) exec "$clang" "$@" ;;
esac
output=- previous= textual=
for argument; do
  shift
  [ "$previous" = -o ] && output=$argument
  [ "$argument" = -emit-llvm ] && textual=yes
  previous=$argument
  [ "$argument" = {dropped} ] || set -- "$@" "$argument"
done
script={script}
[ "$textual" ] && [ "$script" ] || exec "$clang" "$@"
export LC_ALL=C
if [ "$output" = - ]; then
  ir=$("$clang" "$@") && printf '%s\\n' "$ir" | sed -E "$script"
else
  "$clang" "$@" && exec sed -E -i "$script" "$output"
fi
"""


@dataclass(frozen=True)
class Fault:
    name: str
    script: str
    """For `sed -E`, over unoptimised IR."""
    classic: bool = False

    def on_classic(self) -> Fault:
        """The same edit of classic's IR, so that none of ClangIR's own faults show beside it."""
        return replace(self, classic=True)


def faulty_clang(folder, clang, fault) -> Path:
    """Write the wrapper round `clang` (a Clang) into `folder`. It needs no other file."""
    wrapper = Path(folder) / f"clang-{fault.name}{'-on-classic' * fault.classic}"
    wrapper.parent.mkdir(parents=True, exist_ok=True)
    wrapper.write_text(
        _WRAPPER.format(
            name=fault.name,
            clang=shlex.quote(clang.path),
            script=shlex.quote(fault.script),
            dropped="-fclangir" if fault.classic else "--no-such-flag",
        )
    )
    wrapper.chmod(0o755)
    return wrapper


CLASSIC_ON_BOTH_SIDES = Fault("sound", "", classic=True)
SWAP_COORDINATES = Fault(
    "swap-coordinates",
    r"/call .*@llvm.amdgcn.image.(load|load.mip|sample|sample.lz?|gather4.lz)\.(2d|3d|cube)/"
    r"s/(\(i32 [0-9]+), ([^,]+), ([^,]+),/\1, \3, \2,/",
)
CHANGE_DMASK = Fault(
    "change-dmask",
    r"/call .*@llvm.amdgcn.image./{s/\(i32 15,/(i32 14,/;s/\(i32 1,/(i32 2,/}",
)
FADD_TO_FSUB = Fault("fadd-to-fsub", r"s/ = fadd / = fsub /")


_BACK_END_WRAPPER = """#!/bin/sh
for argument; do case $argument in *.ll) input=${{input:-$argument}} ;; esac; done
case " $* " in *" -x ir "*) ;; *) exec {clang} "$@" ;; esac
case " $* " in
  {spared}) ;;
  {struck}) sed -E -i {script} "$input" ;;
esac
exec {clang} "$@"
"""
_BACK_END_CALLS = {
    "optimiser": ('*" -O0 "* | *" -disable-llvm-passes "*', "*"),
    "SelectionDAG": ('*" -global-isel "* | *" -emit-llvm "*', "*"),
    "GlobalISel": ('*" -emit-llvm "*', '*" -global-isel "*'),
}


def faulty_back_end(folder, clang, part, fault) -> Path:
    """The real clang, which edits the IR that one part of its back end is about to get."""
    spared, struck = _BACK_END_CALLS[part]
    wrapper = Path(folder) / f"clang-{fault.name}-in-{part}"
    quoted = {"clang": shlex.quote(clang.path), "script": shlex.quote(fault.script)}
    wrapper.write_text(_BACK_END_WRAPPER.format(spared=spared, struck=struck, **quoted))
    wrapper.chmod(0o755)
    return wrapper
