"""Instructions that move values between lanes, or between registers chosen at run time."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..memory import Array
from ..stops import Unsupported
from ..syntax import Modifiers, allow, bit_list, split
from ..wave import SPARE, VECTOR_REGISTERS, Step, Wave, mask_of, span

_Steps = tuple[Step, ...]

# From a lane's number and the modifier's value, the lane that it reads, or one outside its row.
_ROW_PATTERNS: dict[str, Callable[[Array, int], Array]] = {
    "row_shl": lambda lane, n: lane + n,
    "row_shr": lambda lane, n: lane - n,
    "row_ror": lambda lane, n: lane & ~15 | lane - n & 15,
    "row_mirror": lambda lane, n: lane ^ 15,
    "row_half_mirror": lambda lane, n: lane ^ 7,
    "row_share": lambda lane, n: lane & ~15 | n,
    "row_xmask": lambda lane, n: lane ^ n,
}
_PERMUTATIONS = ("quad_perm", "dpp8")
DPP_MODIFIERS = {*_ROW_PATTERNS, *_PERMUTATIONS, "row_mask", "bank_mask", "bound_ctrl", "fi"}


def _read_first_lane(wave: Wave, text: str) -> _Steps:
    name, operand = text.split(", ")
    target, source, exec_ = wave.result_cell(name, "u32"), wave.view(operand, "u32"), wave.exec

    def step() -> None:
        mask = exec_[0] or 1
        target[0] = source.item((mask & -mask).bit_length() - 1)

    return (step,)


def _read_lane(wave: Wave, text: str) -> _Steps:
    name, operand, chosen = text.split(", ")
    target, source = wave.result_cell(name, "u32"), wave.view(operand, "u32")
    lane, width = wave.cell(chosen, "u32"), wave.width

    def step() -> None:
        target[0] = source.item(lane[0] % width)

    return (step,)


def _write_lane(wave: Wave, text: str) -> _Steps:
    name, operand, chosen = text.split(", ")
    target, source = wave.view(name, "u32"), wave.cell(operand, "u32")
    lane, width = wave.cell(chosen, "u32"), wave.width

    def step() -> None:
        target[lane[0] % width] = source[0]

    return (step,)


def _swap(kind: str, wave: Wave, text: str) -> _Steps:
    a, b, spare = (wave.view(name, kind) for name in (*text.split(", "), SPARE))
    return wave.assign(spare, a.copy), wave.assign(a, b.copy), wave.assign(b, spare.copy)


def _move_relative(from_indexed: bool, to_indexed: bool, wave: Wave, text: str) -> _Steps:
    """M0 is added to a register's number. Past the last, a read gives v0 and a write is lost."""
    name, operand = text.split(", ")
    m0, first_target = wave.cell("m0", "u32"), span(name).start
    first_source = span(operand).start if from_indexed else 0

    def step() -> None:
        source, target = first_source + m0[0], first_target + m0[0] * to_indexed
        read = f"v{source * (source < VECTOR_REGISTERS)}" if from_indexed else operand
        if target < VECTOR_REGISTERS:
            lanes = wave.active(wave.exec[0])
            wave.file[lanes, target] = wave.view(read, "u32")[lanes]

    return (step,)


def _count_below(half: int, wave: Wave, text: str) -> _Steps:
    target, mask, addend = (wave.view(name, "u32") for name in text.split(", "))
    below = np.array([(1 << lane) - 1 >> 32 * half & 0xFFFF_FFFF for lane in range(wave.width)])
    return (wave.assign(target, lambda: np.bitwise_count(mask & below) + addend),)


def _gather(wave: Wave, target: str, source: str, origins: Callable[[], Array]) -> _Steps:
    """Each lane reads the lane that `origins` names for it, and gets zero if that is inactive."""
    values = wave.view(source, "u32")
    return (
        wave.assign(
            wave.view(target, "u32"), lambda: (values * wave.flags(wave.exec[0]))[origins()]
        ),
    )


def _permute(backward: bool, wave: Wave, text: str) -> _Steps:
    (target, index, source), modifiers = split(text)
    allow(modifiers, ("offset",))
    addresses, offset = wave.view(index, "u32"), int(modifiers.get("offset", 0))
    # In a wave of 64, each half keeps to itself.
    halves, values = np.arange(wave.width) & 32, wave.view(source, "u32")

    def named() -> Array:
        return (addresses + offset >> 2 & 31) + halves

    def scattered() -> Array:
        result, lanes = np.zeros(wave.width, np.uint32), wave.active(wave.exec[0])
        result[named()[lanes]] = values[lanes]
        return result

    if backward:
        return _gather(wave, target, source, named)
    return (wave.assign(wave.view(target, "u32"), scattered),)


def _swizzle(wave: Wave, text: str) -> _Steps:
    (target, source), modifiers = split(text)
    allow(modifiers, ("offset",))
    pattern = modifiers.get("offset", "swizzle(BROADCAST,32,0)")
    lane = np.arange(wave.width)
    match pattern.removeprefix("swizzle(").removesuffix(")").split(","):
        case ["QUAD_PERM", *chosen]:
            origins = _within_groups(lane, chosen)
        case ["SWAP", size]:
            origins = lane ^ int(size)
        case ["REVERSE", size]:
            origins = lane ^ int(size) - 1
        case ["BROADCAST", size, chosen]:
            origins = lane & -int(size) | int(chosen)
        case ["BITMASK_PERM", letters]:
            # For each bit of the lane's number: 0, 1, (p)reserve or (i)nvert.
            kept = int(letters.strip('"').translate(str.maketrans("01pi", "0011")), 2)
            flipped = int(letters.strip('"').translate(str.maketrans("01pi", "0101")), 2)
            origins = lane & (kept | 32) ^ flipped
        case _:
            raise Unsupported("ds_swizzle_b32 in this mode")
    return _gather(wave, target, source, lambda: origins)


def _within_groups(lane: Array, chosen: list[str]) -> Array:
    return lane & -len(chosen) | np.array(chosen, int)[lane % len(chosen)]


def _permute_rows(across: bool, wave: Wave, text: str) -> _Steps:
    (name, operand, low, high), modifiers = split(text)
    allow(modifiers, ("op_sel",))
    reads_inactive, gives_zero, *_ = bit_list(modifiers, "op_sel")
    target, source = wave.view(name, "u32"), wave.view(operand, "u32")
    lower, upper, lane = wave.cell(low, "u32"), wave.cell(high, "u32"), np.arange(wave.width)

    def compute() -> Array:
        selects = upper[0] << 32 | lower[0]
        within = np.array([selects >> 4 * (each % 16) & 15 for each in range(wave.width)])
        origins = lane & ~15 ^ 16 * across | within
        found = wave.flags(wave.exec[0])[origins] | reads_inactive
        return np.where(found, source[origins], 0 if gives_zero else target)

    return (wave.assign(target, compute),)


def _swap_halves(wave: Wave, text: str) -> _Steps:
    target, source = (wave.view(name, "u32") for name in text.split(", "))
    return (wave.assign(target, partial(np.roll, source, 32)),) if wave.width == 64 else ()


def shuffled(wave: Wave, operand: str, modifiers: Modifiers, step: Step) -> Step:
    """Run `step` as DPP does, with the other lane's `operand` in the spare register."""
    lane = np.arange(wave.width)
    (name,) = modifiers.keys() & {*_ROW_PATTERNS, *_PERMUTATIONS}
    if name in _PERMUTATIONS:
        origins = _within_groups(lane, modifiers[name].strip("[]").split(","))
    else:
        origins = _ROW_PATTERNS[name](lane, int(modifiers[name] or 0))
    in_row, origins = origins >> 4 == lane >> 4, origins % wave.width
    rows, banks = (int(modifiers.get(key, "0xf"), 0) for key in ("row_mask", "bank_mask"))
    enabled = (rows >> (lane >> 4) & banks >> (lane >> 2 & 3) & 1).astype(np.bool_)
    gives_zero = name == "dpp8" or "bound_ctrl" in modifiers
    source, spare = wave.view(operand, "u32"), wave.view(SPARE, "u32")

    def run() -> None:
        before = wave.exec[0]
        found = in_row & (wave.flags(before)[origins] | ("fi" in modifiers))
        spare[...] = source[origins] * found
        wave.exec[0] = before & mask_of((enabled & (found | gives_zero)).tobytes())
        step()
        wave.exec[0] = before

    return run


builder = {
    "v_readfirstlane_b32": _read_first_lane,
    "v_readlane_b32": _read_lane,
    "v_writelane_b32": _write_lane,
    "v_swap_b16": partial(_swap, "u16"),
    "v_swap_b32": partial(_swap, "u32"),
    "v_movrels_b32": partial(_move_relative, True, False),
    "v_movreld_b32": partial(_move_relative, False, True),
    "v_movrelsd_b32": partial(_move_relative, True, True),
    "v_mbcnt_lo_u32_b32": partial(_count_below, 0),
    "v_mbcnt_hi_u32_b32": partial(_count_below, 1),
    "v_permlane16_b32": partial(_permute_rows, False),
    "v_permlanex16_b32": partial(_permute_rows, True),
    "v_permlane64_b32": _swap_halves,
    "ds_bpermute_b32": partial(_permute, True),
    "ds_permute_b32": partial(_permute, False),
    "ds_swizzle_b32": _swizzle,
}.get
