"""What lowerdiff knows of clang's flags: which are safe, and which let results differ."""

import re
from collections.abc import Iterable, Sequence

from ..corpus.case import Case
from ..corpus.errors import LowerdiffError
from .targets import check_target

_INEXACT = re.compile(
    r"-Ofast|-f(fast-math|unsafe-math-optimizations|finite-math-only|associative-math"
    r"|reciprocal-math|approx-func|gpu-approx-transcendentals|no-signed-zeros|no-honor-\w+"
    r"|strict-aliasing|fp-contract=(?!off).*|fp-model=.*|no-hip-fp32-correctly-rounded-divide-sqrt)"
    r"|-f(gpu|cuda)-flush-denormals-to-zero|-fdenormal-fp-math(-f32)?=[a-z,-]+"
    r"|-menable-no-(nans|infs)|-mreassociate|-cl-(fast-relaxed-math|unsafe-math-optimizations)"
)

# A list of what is allowed, since clang has many flags that load code or write files.
_SAFE_FEATURES = """
    (un)?signed-(char|zeros) short-(enums|wchar) wrapv(-pointer)? trapv strict-[a-z-]+
    gpu-(rdc|allow-device-init|defer-diag|default-stream=[a-z-]+)
    cuda-allow-variadic-functions
    hip-(new-launch-api|kernel-arg-name|fp32-correctly-rounded-divide-sqrt) honor-(nans|infinities)
    (native|allow)-half-[a-z-]+ (float16-)?excess-precision=\\w+ fp-exception-behavior=\\w+
    (rounding|trapping)-math math-errno (cxx-)?exceptions rtti char8_t declspec ms-extensions
    enable-matrix visibility=\\w+ apply-global-visibility-to-externs convergent-functions
    (unroll-loops|vectorize|slp-vectorize|inline-functions) pack-struct(=\\d+)? builtin freestanding
    lax-vector-conversions(=\\w+)? trivial-auto-var-init=\\w+ clang-abi-compat=\\w+ standalone-debug
    atomic-[a-z-]+ complex-arithmetic=\\w+ sized-deallocation preserve-vec3-type (PIC|pic)
"""
_SAFE = re.compile(
    r"-O[0-3szg]?|-g([0-3]|line-tables-only|dwarf(-\d)?)?|--?std=[\w+]+|-[DU][A-Za-z_].*|-w"
    r"|-W[\w+=-]+|-m(no-)?(wavefrontsize(32|64)|cumode|unsafe-fp-atomics|amdgpu-ieee|xnack|tgsplit)"
    r"|-mcode-object-version=\d|--gpu-max-threads-per-block=\d+|-Xclang=-target-feature"
    r"|-Xclang=[+][\w-]+|-fno-(?!clangir|integrated|verify)[a-z0-9-]+"
    r"|-f(" + "|".join(_SAFE_FEATURES.split()) + ")"
)
_SEPARATE_VALUE = ("-D", "-U", "-I", "-isystem", "-iquote", "-idirafter", "-include")
_INCLUDES = _SEPARATE_VALUE[2:]


def joined(flags: Sequence[str]) -> list[str]:
    """The same flags with one word each: `-D X` as `-DX`, and `-Xclang F` as `-Xclang=F`."""
    result = []
    words = iter(flags)
    for word in words:
        if word in _SEPARATE_VALUE:
            word += next(words, "")
        elif word == "-Xclang":
            word += "=" + next(words, "")
        result.append(word)
    return result


def names_includes(flag: str) -> bool:
    return flag.startswith(_INCLUDES)


def exact(flags: Sequence[str]) -> tuple[str, ...]:
    """The flags without those under which two right compilers may give different bits."""
    kept = ["-O3" if flag == "-Ofast" else flag for flag in flags]
    return tuple(flag for flag in kept if not _INEXACT.fullmatch(flag.removeprefix("-Xclang=")))


def is_safe(flag: str) -> bool:
    """Whether a flag from a stranger's file is known neither to load code nor to write files."""
    return _one_line(flag) and any(
        pattern.fullmatch(spelling)
        for pattern in (_SAFE, _INEXACT)
        for spelling in (flag, flag.removeprefix("-Xclang="))
    )


def check_stored(case: Case) -> Case:
    """A stored case may come from a stranger, so its flags must all be safe."""
    if case.target:
        check_target(case.target)
    for flag in case.flags:
        if not is_safe(flag):
            raise LowerdiffError(
                f"the stored flag {flag!r} is not known to be safe: if you trust it, "
                "give it to `lowerdiff check` after `--`"
            )
    check_names(launch.kernel for launch in case.launches)
    return case


def check_names(names: Iterable[str]) -> None:
    """Stored names of functions go into command lines, scripts and C++."""
    for name in names:
        if not _one_line(name):
            raise LowerdiffError(f"the stored name {name!r} has a control character in it")


def _one_line(text: str) -> bool:
    return text.replace("\t", " ").isprintable()
