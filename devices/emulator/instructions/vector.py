"""The vector ALU: how each encoding feeds an operation from `semantics`, and keeps its result.

A *source* is a view of a register where nothing need be done to it, and else a function that
gives the values.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..memory import Array
from ..semantics import OPERATIONS, Operation
from ..semantics.floats import flush, fused, with_default_nan
from ..stops import UnknownOperands, Unsupported
from ..syntax import Modifiers, allow, bit_list, split
from ..wave import DTYPES, SPARE, Step, Wave, mask_of
from .lanes import DPP_MODIFIERS, shuffled

Source = Array | Callable[[], Array]
_Builder = Callable[[Wave, str], tuple[Step, ...]]

_SIGNED = re.compile(r"(-(?!\d)|neg\()?(\||abs\()?(lit\(\w+\)|[^|()]+)[|)]*")
_RESULT_MODIFIERS = frozenset({"clamp", "mul", "div"})
_VOP3_MODIFIERS = _RESULT_MODIFIERS | {"op_sel"}
_PACKED_MODIFIERS = frozenset({"clamp", "op_sel", "op_sel_hi", "neg_lo", "neg_hi"})
_SDWA_MODIFIERS = _RESULT_MODIFIERS | {"dst_sel", "dst_unused", "src0_sel", "src1_sel"}
_FIELDS = {"DWORD": (0, 32), "WORD_0": (0, 16), "WORD_1": (2, 16)} | {
    f"BYTE_{byte}": (byte, 8) for byte in range(4)
}
_MIXED = {"v_fma_mix_f32": ("f32", 0), "v_fma_mixlo_f16": ("f16", 0), "v_fma_mixhi_f16": ("f16", 2)}
_PACKED_NAMES = {"add_u16": "add_nc_u16", "add_i16": "add_nc_i16"} | {
    "sub_u16": "sub_nc_u16",
    "sub_i16": "sub_nc_i16",
}


def builder(name: str) -> _Builder | None:
    if name in _MIXED:
        return partial(_mixed, *_MIXED[name])
    if name == "v_dot4_i32_iu8":
        return _dot_of_either_sign
    if name.startswith("v_pk_"):
        base, build = "v_" + _PACKED_NAMES.get(name[5:], name[5:]), _packed
    elif name.startswith(("s_", "v_s_")):
        base, build = "v_" + name.partition("s_")[2], _uniform
    elif name.endswith(("_sdwa", "_dpp")):
        base, _, suffix = name.rpartition("_")
        build = _sdwa if suffix == "sdwa" else _dpp
    else:
        base, build = name, _plain
    return partial(build, OPERATIONS[base]) if base in OPERATIONS else None


def _operands(operation: Operation, text: str) -> tuple[list[str], list[str], Modifiers]:
    """The results and the sources, with those that the text leaves out."""
    operands, modifiers = split(text)
    count = len(operation.results)
    if len(operands) < count + len(operation.sources):
        match operation.implicit:
            case "exec":
                operands.insert(0, "exec")
            case "vcc":
                operands.append("vcc")
            case "result":
                operands.append(operands[0])
    if len(operands) != count + len(operation.sources):
        raise UnknownOperands(text)
    return operands[:count], operands[count:], modifiers


def _plain(operation: Operation, wave: Wave, text: str) -> tuple[Step, ...]:
    results, names, modifiers = _operands(operation, text)
    if not modifiers:
        sources = [_source(wave, *each) for each in zip(names, operation.sources, strict=True)]
        return (_keep(wave, operation, results, _compute(wave, operation, sources, modifiers)),)
    allow(modifiers, _VOP3_MODIFIERS)
    high = bit_list(modifiers, "op_sel")
    sources = [
        _source(wave, name, kind, _half(name, chosen))
        for name, kind, chosen in zip(names, operation.sources, high, strict=False)
    ]
    narrow = operation.results[0].endswith("16")
    offset = _half(results[0], narrow and modifiers.get("op_sel", "").endswith("1]"))
    return (_keep(wave, operation, results, _compute(wave, operation, sources, modifiers), offset),)


def _half(name: str, high: bool) -> int:
    """The offset that op_sel adds. A name such as v1.h has said it already."""
    return 2 if high and ".h" not in name else 0


def _source(wave: Wave, name: str, kind: str, offset: int = 0) -> Source:
    if kind == "mask":
        cell, flags = wave.cell(name, wave.mask_kind), wave.flags
        return lambda: flags(cell[0])
    if name[0] in "-|na":
        name, negated, absolute = _signs(name)
        return _with_signs(wave.view(name, kind, offset), negated, absolute)
    return wave.view(name, kind, offset)


def _signs(operand: str) -> tuple[str, bool, bool]:
    found = _SIGNED.fullmatch(operand)
    if not found:
        raise Unsupported(f"operand {operand}")
    return found[3], bool(found[1]), bool(found[2])


def _with_signs(view: Array, negated: bool, absolute: bool) -> Source:
    if not (negated or absolute):
        return view
    floats = view.view(f"f{view.itemsize}")
    change = np.negative if not absolute else np.abs if not negated else lambda a: -np.abs(a)
    if view.dtype.kind == "f":
        return partial(change, floats)
    return lambda: change(floats).view(view.dtype)


def _then(source: Source, change: Callable[[Array], Array]) -> Callable[[], Array]:
    if isinstance(source, np.ndarray):
        return partial(change, source)
    return lambda: change(source())


def _flushes(wave: Wave, kind: str) -> bool:
    if kind[0] != "f":
        return False
    mode = wave.denormals[0] >> (0 if kind == "f32" else 2) & 3
    if mode not in (0, 3):
        raise Unsupported("a denormal mode that flushes one way")
    return mode == 0


def _compute(
    wave: Wave, operation: Operation, sources: Sequence[Source], modifiers: Modifiers
) -> Callable[[], Array]:
    function, kind = operation.function, operation.results[0]
    flushing = wave.denormals[0] != 15 and not operation.keeps_denormals
    if flushing:
        sources = [
            _then(source, flush) if _flushes(wave, each) else source
            for source, each in zip(sources, operation.sources, strict=True)
        ]
    if "clamp" in modifiers and kind[0] != "f":
        if not operation.saturating:
            raise Unsupported("modifier clamp")
        function = operation.saturating
    compute = _bind(function, sources)
    if kind[0] != "f" or len(operation.results) > 1:
        return compute
    if modifiers:
        compute = _scale_and_clamp(compute, kind, modifiers)
    if flushing and _flushes(wave, kind):
        compute = _then(compute, lambda result: flush(result.astype(DTYPES[kind])))
    return partial(with_default_nan, compute)


def _scale_and_clamp(
    compute: Callable[[], Array], kind: str, modifiers: Modifiers
) -> Callable[[], Array]:
    factor = int(modifiers.get("mul", 1)) / int(modifiers.get("div", 1))
    if factor != 1:
        compute = _then(compute, lambda result: result.astype(DTYPES[kind]) * factor)
    if "clamp" in modifiers:
        compute = _then(compute, lambda result: np.where(result > 0, np.minimum(result, 1), 0))
    return compute


def _bind(function: Callable[..., Array], sources: Sequence[Source]) -> Callable[[], Array]:
    if not any(map(callable, sources)):
        return partial(function, *sources)
    readers = [each if callable(each) else each.__array__ for each in sources]
    if len(readers) == 3:
        a, b, c = readers
        return lambda: function(a(), b(), c())
    return lambda: function(*[read() for read in readers])


def _keep(
    wave: Wave,
    operation: Operation,
    results: list[str],
    compute: Callable[[], Array],
    offset: int = 0,
) -> Step:
    """The step that computes, and writes a value, a lane mask, or a value and then a mask."""
    kinds = operation.results
    if kinds[-1] != "mask":
        return wave.assign(wave.view(results[0], kinds[0], offset), compute)
    mask, exec_ = wave.result_cell(results[-1], wave.mask_kind), wave.exec

    def compare() -> None:
        mask[0] = mask_of(compute().tobytes()) & exec_[0]

    if len(kinds) == 1:
        return compare
    target, all_lanes, active = wave.view(results[0], kinds[0]), wave.all_lanes, wave.active

    def carry() -> None:
        value, flags = compute()
        if exec_[0] == all_lanes:
            target[...] = value
        else:
            lanes = active(exec_[0])
            target[lanes] = value[lanes]
        mask[0] = mask_of(flags.tobytes()) & exec_[0]

    return carry


def _uniform(operation: Operation, wave: Wave, text: str) -> tuple[Step, ...]:
    """The scalar float instructions of gfx12, which are the vector ones for one lane."""
    kind = operation.results[0]
    results, names, modifiers = _operands(operation, f"scc, {text}" if kind == "mask" else text)
    allow(modifiers, _RESULT_MODIFIERS)
    sources = [_source(wave, *each) for each in zip(names, operation.sources, strict=True)]
    compute = _compute(wave, operation, sources, modifiers)
    whole = wave.cell(results[0], "u32")
    part = wave.view(results[0], "u32" if kind == "mask" else kind)

    def step() -> None:
        value = compute()[0]
        whole[0] = 0
        part[0] = value

    return (step,)


def _packed(operation: Operation, wave: Wave, text: str) -> tuple[Step, ...]:
    (result,), names, modifiers = _operands(operation, text)
    allow(modifiers, _PACKED_MODIFIERS)

    def half(select: str, negate: str) -> Callable[[], Array]:
        choices = bit_list(modifiers, select, select == "op_sel_hi"), bit_list(modifiers, negate)
        sources = [
            _with_signs(wave.view(name, kind, 2 * high), negated, False)
            for name, kind, high, negated in zip(names, operation.sources, *choices, strict=False)
        ]
        return _compute(wave, operation, sources, modifiers)

    kind = operation.results[0]
    low, high = half("op_sel", "neg_lo"), half("op_sel_hi", "neg_hi")
    spare_low, spare_high = wave.view(SPARE, kind), wave.view(SPARE, kind, 2)
    both = wave.view(SPARE, "u32")

    def compute() -> Array:
        spare_low[...], spare_high[...] = low(), high()
        return both

    return (wave.assign(wave.view(result, "u32"), compute),)


def _mixed(kind: str, offset: int, wave: Wave, text: str) -> tuple[Step, ...]:
    """An f32 fma, whose sources are halves where op_sel_hi says so."""
    (result, *names), modifiers = split(text)
    allow(modifiers, ("clamp", "op_sel", "op_sel_hi"))
    kinds = tuple("f16" if half else "f32" for half in bit_list(modifiers, "op_sel_hi")[:3])
    sources = [
        _source(wave, name, each, _half(name, high and each == "f16"))
        for name, each, high in zip(names, kinds, bit_list(modifiers, "op_sel"), strict=False)
    ]
    operation = Operation((kind,), kinds, lambda a, b, c: fused(a, b, c).astype(np.float32))
    compute = _compute(wave, operation, sources, modifiers)
    return (wave.assign(wave.view(result.removesuffix(".h"), kind, offset), compute),)


def _dot_of_either_sign(wave: Wave, text: str) -> tuple[Step, ...]:
    """Here neg_lo says which sources hold signed bytes."""
    signs = {"": "u32_u8", "[1,1,0]": "i32_i8", "[1,0,0]": "i32_i8_u8", "[0,1,0]": "i32_u8_i8"}
    operands, _, chosen = text.partition(" neg_lo:")
    return _plain(OPERATIONS[f"v_dot4_{signs[chosen]}"], wave, operands)


def _sdwa(operation: Operation, wave: Wave, text: str) -> tuple[Step, ...]:
    """Sub-dword addressing, on gfx10: a byte or a word of each source, and of the result."""
    results, names, modifiers = _operands(operation, text)
    allow(modifiers, _SDWA_MODIFIERS)
    sources = [
        _field(wave, name, kind, modifiers.get(f"src{number}_sel", "DWORD"))
        for number, (name, kind) in enumerate(zip(names, operation.sources, strict=True))
    ]
    compute, kind = _compute(wave, operation, sources, modifiers), operation.results[0]
    offset, bits = _FIELDS[modifiers.get("dst_sel", "DWORD")]
    if kind == "mask" or (bits == 32 and kind.endswith("32")):
        return (_keep(wave, operation, results, compute),)
    field = wave.view(SPARE, f"u{min(bits, int(kind[1:]))}")
    match modifiers["dst_unused"]:
        case "UNUSED_PRESERVE":
            place = wave.assign(wave.view(results[0], f"u{bits}", offset), field.copy)
        case "UNUSED_PAD":
            shift = np.array(8 * offset, np.uint32)
            place = wave.assign(wave.view(results[0], "u32"), partial(np.left_shift, field, shift))
        case other:
            raise Unsupported(f"modifier {other}")
    return _keep(wave, operation, [SPARE, *results[1:]], compute), place


def _field(wave: Wave, operand: str, kind: str, selector: str) -> Source:
    extends = operand.startswith("sext(")
    operand = operand[5:-1] if extends else operand
    offset, bits = _FIELDS[selector]
    if kind == "mask" or bits >= int(kind[1:]):
        return _source(wave, operand, kind, offset)
    name, negated, absolute = _signs(operand)
    part = wave.view(name, kind, offset, f"{'i' if extends else 'u'}{bits}")
    widened = np.empty(wave.width, DTYPES[f"u{kind[1:]}"])
    signed = _bind(np.asarray, [_with_signs(widened.view(DTYPES[kind]), negated, absolute)])

    def read() -> Array:
        widened[...] = part
        return signed()

    return read


def _dpp(operation: Operation, wave: Wave, text: str) -> tuple[Step, ...]:
    """The first source comes from another lane, and lanes that have none keep their result."""
    results, names, modifiers = _operands(operation, text)
    name = _signs(names[0])[0].partition(".")[0]
    names[0] = names[0].replace(name, SPARE, 1)
    others = [f"{key}:{value}" for key, value in modifiers.items() if key not in DPP_MODIFIERS]
    if operation.results[-1] == "mask":
        raise Unsupported("DPP with a lane mask for a result")
    (step,) = _plain(operation, wave, " ".join([", ".join(results + names), *others]))
    return (shuffled(wave, name, modifiers, step),)
