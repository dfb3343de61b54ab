"""Look for clang, its tools and a GPU."""

from ....corpus.errors import LowerdiffError
from ....corpus.settings import DEFAULT_TARGET, Settings
from ....devices.hip import compare_samples, open_gpu
from ....lowering import clang as clangs
from ....lowering.hip import HipPath
from ..diagnosis import Check, Diagnosis

_PROBE = 'extern "C" __attribute__((global)) void kernel(int *out) { *out = 1; }\n'


def examine(settings: Settings, diagnosis: Diagnosis) -> None:
    hip, named = settings.family == "hip", settings.cir_clang or settings.clang
    try:
        clang = clangs.find_clang(named, install=False, needs_cir=False)
        cir = _cir(clang, hip)
        found = Check("clang", True, f"{clang.path}: {clang.version}", hip)
        checks = [found, cir, *_tools(clang, "cir" if cir.ok else "gisel", hip)]
    except LowerdiffError as error:
        clang, checks = None, [Check("clang", False, str(error), hip)]
    diagnosis.clang = clang.path if clang else None
    diagnosis.checks += [*checks, *_gpu(settings, clang)]


def install(mirror: str | None, mlir: str | None) -> None:
    clangs.MANAGED_CLANG.install(mirror)


def _cir(clang: clangs.Clang, needed: bool) -> Check:
    if clangs.has_cir(clang.path):
        return Check("ClangIR", True, "present", needed)
    remedy = (
        "this clang has no ClangIR, but still serves `--path gisel` and `--path opt`. "
        "For `cir`, build it with -DCLANG_ENABLE_CIR=ON"
    )
    return Check("ClangIR", False, remedy, needed)


def _tools(clang: clangs.Clang, tested: str, needed: bool) -> list[Check]:
    checks = []
    for name, (target, essential) in clangs.SIBLINGS.items():
        path = clang.find_tool(name)
        remedy = f"build it with `ninja {target}`"
        checks.append(Check(name, path is not None, path or remedy, needed and essential))
    if clang.find_tool("ld.lld"):
        paths = [HipPath(side, clang, DEFAULT_TARGET, ()) for side in ("classic", tested)]
        irs = [(path, path.front_end(_PROBE)) for path in paths]
        ok = all(isinstance(ir, str) and isinstance(path.back_end(ir), bytes) for path, ir in irs)
        detail = "both paths make a code object" if ok else "add AMDGPU to LLVM_TARGETS_TO_BUILD"
        checks.append(Check("AMDGPU", ok, detail, needed))
    return checks


def _gpu(settings: Settings, clang: clangs.Clang | None) -> list[Check]:
    needed = settings.device == "hip"
    try:
        gpu = open_gpu(lambda: clang or clangs.find_clang(None, install=False), settings.gpus)
    except LowerdiffError as error:
        return [Check("GPU", False, f"{error}; binaries run on the emulator", needed)]
    checks = [Check("GPU", True, f"{gpu.name}, {gpu.runtime}", needed)]
    if needed and clang:
        result = compare_samples(gpu, gpu.target, clang)
        detail = (
            f"{result.agreed} give the bits of {result.model}, "
            f"{len(result.differences)} differ and {len(result.refused)} could not run"
        )
        checks.append(Check("samples", bool(result.agreed) and not result.differences, detail))
        checks += [Check(name, False, why) for name, why in result.differences.items()]
        checks += [Check(name, False, why, needed=False) for name, why in result.refused.items()]
    return checks
