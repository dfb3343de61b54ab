"""The ABI oracle: would a launcher see a difference between the two kernels?"""

from msgspec import structs

from ...corpus.verdict import Symptom
from ...lowering.code_object import Kernel

LAYOUT = "kernel arguments lie elsewhere"


def compare(classic: Kernel, cir: Kernel | None) -> Symptom | None:
    if cir is None:
        return _symptom(classic, "the kernel is missing from the code object", classic.name)
    expected, actual = _layout(classic), _layout(cir)
    if expected != actual:
        detail = f"bytes of each argument\nclassic: {expected}\ncir:     {actual}"
        return _symptom(classic, LAYOUT, detail, names_cause=False)
    wanted, found = _modes(classic), _modes(cir)
    for name, value in wanted.items():
        if found[name] != value:
            signature = f"the kernel descriptor has {name} = {found[name]}, not {value}"
            return _symptom(classic, signature, f"classic: {wanted}\ncir:     {found}")
    return None


def _layout(kernel: Kernel) -> str:
    spans = ((each.offset, each.offset + each.size) for each in kernel.arguments if each.size)
    return " ".join(f"[{start}, {end})" for start, end in spans)


def _modes(kernel: Kernel) -> dict[str, object]:
    return {**structs.asdict(kernel.float_modes), "wave_size": kernel.wave_size}


def _symptom(kernel: Kernel, signature: str, detail: str, *, names_cause: bool = True) -> Symptom:
    return Symptom(
        kind="abi",
        side="cir",
        oracle="abi",
        signature=signature,
        detail=detail,
        function=kernel.name,
        names_cause=names_cause,
    )
