"""The parts of an instruction's text, and one name for what the generations spell differently."""

import re
from collections.abc import Collection

from .stops import Unsupported

Modifiers = dict[str, str]

_RESPELLINGS = [
    (r"_e(32|64)(?=_|$)", ""),
    (r"^v_dual_", "v_"),
    (r"_num_", "_"),
    (r"_(and|or)n([12])_", lambda found: f"_{found[1]}_not{int(found[2]) - 1}_"),
    (r"^s_add_co_ci_", "s_addc_"),
    (r"^s_sub_co_ci_", "s_subb_"),
    (r"^(s_add|s_addk|s_sub|v_mad)_co_", r"\1_"),
    (r"_dword(?:x(\d+))?$", lambda found: f"_b{32 * int(found[1] or 1)}"),
    (r"(?<=load_|tore_)([us]?)(byte|short)", lambda found: _narrow_type(found[1], found[2])),
    (r"_(d16(?:_hi)?)_([uib]\d+)$", r"_\2_\1"),
    (r"^ds_(read|write)", lambda found: "ds_load" if found[1] == "read" else "ds_store"),
    (r"(?<=load|tore)2", "_2addr"),
    (r"2addrst64", "2addr_stride64"),
    (r"(ff1|ffbl)_(i32_)?", "ctz_i32_"),
    (r"flbit_i32_b", "clz_i32_u"),
    (r"ffbh_u", "clz_i32_u"),
    (r"flbit_i32|ffbh_i32", "cls_i32"),
    (r"_pkrtz_", "_pk_rtz_"),
    (r"_flr_", "_floor_"),
    (r"_rpi_", "_nearest_"),
    (r"_legacy_", "_dx9_zero_"),
]


def _narrow_type(sign: str, size: str) -> str:
    return {"u": "u", "s": "i", "": "b"}[sign] + ("8" if size == "byte" else "16")


def canonical(mnemonic: str) -> str:
    """The name in our tables, which is mostly that of gfx11."""
    for pattern, replacement in _RESPELLINGS:
        mnemonic = re.sub(pattern, replacement, mnemonic)
    return mnemonic


def split(text: str) -> tuple[list[str], Modifiers]:
    """The operands and the modifiers in what follows a mnemonic."""
    operands = text.lstrip().split(", ")
    if " " not in operands[-1]:
        return operands, {}
    operands[-1], *words = operands[-1].split()
    return operands, {name: value for name, _, value in (word.partition(":") for word in words)}


def allow(modifiers: Modifiers, known: Collection[str]) -> None:
    for name in modifiers:
        if name not in known:
            raise Unsupported(f"modifier {name}")


def bit_list(modifiers: Modifiers, name: str, default: bool = False) -> list[bool]:
    """A modifier such as op_sel:[0,1,0], with room for three sources and a result."""
    bits = [digit == "1" for digit in modifiers.get(name, "")[1::2]]
    return bits + [default] * (4 - len(bits))


CACHE_CONTROLS = frozenset({"glc", "slc", "dlc", "th", "scope", "nv"})
"""Modifiers that change no result here, where there are no caches."""
