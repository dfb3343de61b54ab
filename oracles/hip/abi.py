"""The ABI oracle: would a launcher see a difference between the two kernels?"""

from msgspec import structs

from ...corpus.verdict import Symptom
from ...lowering.code_object import Kernel

LAYOUT = "kernel arguments lie elsewhere"


def compare(side: str, classic: Kernel, tested: Kernel | None) -> Symptom | None:
    def symptom(signature: str, detail: str) -> Symptom:
        return Symptom(
            kind="abi",
            side=side,
            oracle="abi",
            signature=signature,
            detail=detail,
            function=classic.name,
            names_cause=signature != LAYOUT,
        )

    if tested is None:
        return symptom("the kernel is missing from the code object", classic.name)
    expected, actual = _layout(classic), _layout(tested)
    if expected != actual:
        detail = f"bytes of each argument\nclassic: {expected}\n{side + ':':9}{actual}"
        return symptom(LAYOUT, detail)
    wanted, found = _modes(classic), _modes(tested)
    for name, value in wanted.items():
        if found[name] != value:
            signature = f"the kernel descriptor has {name} = {found[name]}, not {value}"
            return symptom(signature, f"classic: {wanted}\n{side + ':':9}{found}")
    return None


def _layout(kernel: Kernel) -> str:
    spans = ((each.offset, each.offset + each.size) for each in kernel.arguments if each.size)
    return " ".join(f"[{start}, {end})" for start, end in spans)


def _modes(kernel: Kernel) -> dict[str, object]:
    return {**structs.asdict(kernel.float_modes), "wave_size": kernel.wave_size}
