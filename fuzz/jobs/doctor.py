"""Find out what this machine can do, and install what it lacks. Looking downloads nothing."""

from importlib.util import find_spec

from msgspec import Struct

from ...corpus.case import FamilyName
from ...corpus.errors import LowerdiffError
from ...corpus.settings import DEFAULT_TARGET, Settings
from ...devices.hip import compare_with_emulator, open_gpu
from ...lowering import clang as clangs
from ...lowering.hip import HipPath
from ...lowering.spirv import toolchain as spirv

_PROBE = 'extern "C" __attribute__((global)) void kernel(int *out) { *out = 1; }\n'
_EXTRAS = {"spirv": "vulkan", "cluster": "distributed"}


class Check(Struct):
    name: str
    ok: bool
    detail: str
    """What was found, or what to do about it."""
    needed: bool = True


class Diagnosis(Struct):
    ok: bool
    clang: str | None
    checks: list[Check]


def diagnose(settings: Settings) -> Diagnosis:
    hip = settings.family == "hip"
    try:
        clang = clangs.find_clang(settings.cir_clang or settings.clang, install=False)
        checks = [Check("clang", True, f"{clang.path}: {clang.version}", hip), *_tools(clang, hip)]
    except LowerdiffError as error:
        clang, checks = None, [Check("clang", False, str(error), hip)]
    checks += _gpu(settings, clang)
    for name, path in spirv.survey(settings.mlir).items():
        remedy = "run `lowerdiff toolchain install --family spirv`"
        if settings.mlir and name in spirv.NINJA_TARGETS:
            remedy = f"build it with `ninja {spirv.NINJA_TARGETS[name]}`"
        checks.append(Check(name, path is not None, str(path or remedy), not hip))
    for extra, module in _EXTRAS.items():
        found = find_spec(module) is not None
        detail = "installed" if found else f"install the `{extra}` extra"
        checks.append(Check(module, found, detail, extra == settings.family))
    ok = all(check.ok for check in checks if check.needed)
    return Diagnosis(ok, clang.path if clang else None, checks)


def install(family: FamilyName, mirror: str | None, mlir: str | None) -> None:
    if family == "spirv":
        spirv.install(mirror, mlir)
    else:
        clangs.MANAGED_CLANG.install(mirror)


def _tools(clang: clangs.Clang, needed: bool) -> list[Check]:
    checks = []
    for name, (target, essential) in clangs.SIBLINGS.items():
        path = clang.find_tool(name)
        remedy = f"build it with `ninja {target}`"
        checks.append(Check(name, path is not None, path or remedy, needed and essential))
    if clang.find_tool("ld.lld"):
        paths = [HipPath(side, clang, DEFAULT_TARGET, ()) for side in ("classic", "cir")]
        irs = [(path, path.front_end(_PROBE)) for path in paths]
        ok = all(isinstance(ir, str) and isinstance(path.back_end(ir), bytes) for path, ir in irs)
        detail = "both paths make a code object" if ok else "add AMDGPU to LLVM_TARGETS_TO_BUILD"
        checks.append(Check("AMDGPU", ok, detail, needed))
    return checks


def _gpu(settings: Settings, clang: clangs.Clang | None) -> list[Check]:
    needed = settings.device == "hip"
    try:
        gpu = open_gpu(settings.gpus)
    except LowerdiffError as error:
        return [Check("GPU", False, f"{error}; binaries run on the emulator", needed)]
    checks = [Check("GPU", True, gpu.name, needed)]
    if needed and clang:
        result = compare_with_emulator(gpu, gpu.target, clang)
        detail = (
            f"{result.agreed} builtins give the emulator's bits, {len(result.differences)} differ "
            f"and {len(result.refused)} could not run"
        )
        checks.append(Check("samples", bool(result.agreed) and not result.differences, detail))
        checks += [Check(name, False, why) for name, why in result.differences.items()]
        checks += [Check(name, False, why, needed=False) for name, why in result.refused.items()]
    return checks
