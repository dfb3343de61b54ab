"""Edit classic's unoptimised IR so that its objects lie elsewhere, and it means the same."""

import itertools
import re
from random import Random

_GLOBAL = re.compile(r"^@(?!llvm\.|\d).* (?:global|constant) .*$", re.MULTILINE)
_FUNCTION = re.compile(r"^define .*\{\n(?:.*\n)*?\}$", re.MULTILINE)
_ALLOCA = re.compile(r"^  %\S+ = alloca ", re.MULTILINE)
_RETURN = re.compile(r"^(?=  ret )", re.MULTILINE)
_USED = re.compile(r"^@llvm\.used = .*$", re.MULTILINE)


def move_objects(ir: str, seed: int) -> str:
    """Shuffle the globals and the functions, and put gaps of random sizes between all objects."""
    random, numbers = Random(seed), itertools.count()
    kept: list[str] = []

    def gap(space: int, kind: str, byte: int) -> str:
        name, size = f"@lowerdiff.gap.{next(numbers)}", random.randrange(1, 600)
        kept.append(f"ptr addrspacecast (ptr addrspace({space}) {name} to ptr)")
        value = 'c"' + f"\\{byte:02X}" * size + '"' if byte else "zeroinitializer"
        return f"{name} = internal addrspace({space}) {kind} [{size} x i8] {value}, align 1"

    def gaps() -> list[str]:
        # Bytes that no other seed has, so that a pointer past an object shows no steady text.
        return [gap(4, "constant", 0x80 + seed), gap(1, "global", 1), gap(1, "global", 0)]

    def between_gaps(definition: str) -> str:
        # The linker pools strings whose address is said not to matter, with no gaps.
        return "\n".join([*gaps(), definition.replace(" unnamed_addr ", " ", 1), *gaps()])

    def after_stack_gap(alloca: re.Match[str]) -> str:
        name, size = f"%lowerdiff.gap.{next(numbers)}", random.randrange(1, 24)
        # It holds its own address, which keeps it in memory.
        return (
            f"  {name} = alloca [{size} x i32], align 4, addrspace(5)\n"
            f"  store volatile ptr addrspace(5) {name}, ptr addrspace(5) {name}\n{alloca[0]}"
        )

    def shuffled(pattern: re.Pattern[str], texts: list[str]) -> str:
        random.shuffle(texts)
        return pattern.sub(lambda _: texts.pop(), ir)

    ir = shuffled(_GLOBAL, list(map(between_gaps, _GLOBAL.findall(ir))))
    ir = shuffled(_FUNCTION, _FUNCTION.findall(ir))
    ir = _ALLOCA.sub(after_stack_gap, ir)
    if re.search(r"^@.* addrspace\(3\) global ", ir, re.MULTILINE):
        # Shared memory is laid out by falling alignment, from what each function uses.
        shared = f"addrspace(3) global [{random.randrange(1, 1000)} x i8] poison, align 256"
        ir = _RETURN.sub("  store volatile i8 0, ptr addrspace(3) @lowerdiff.shared\n", ir)
        ir += f"\n@lowerdiff.shared = internal {shared}"
    last = gaps()
    used = f"@llvm.used = appending global [{len(kept)} x ptr] [{', '.join(kept)}]"
    return "\n".join([_USED.sub("", ir), *last, used + ', section "llvm.metadata"', ""])
