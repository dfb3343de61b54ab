"""Instructions that end a block, and those that do nothing where time is not modelled.

A block's *exit* gives the next address: 0 at the end of the program, and negated at a barrier.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ..stops import Fault, Unsupported
from ..wave import Step, Wave

Exit = Callable[[], int]
ExitMaker = Callable[[Wave, str, int], Exit]
"""Takes the operands, and the address of the next instruction."""

_IDLE = re.compile(
    r"s_(nop|clause|delay_alu|wait(cnt|_).*|(set_)?(inst_)?prefetch.*|sleep|setprio"
    r"|barrier_signal|dcache_inv|gl1_inv|icache_inv)|v_nop|buffer_gl[01]_inv|global_(inv|wb|wbinv)"
)
_MODE_FIELD = re.compile(r"hwreg\(HW_REG_(?:WAVE_)?MODE, (\d+), (\d+)\)")
_FIRST_DENORMAL_BIT = 4


@dataclass(frozen=True)
class Jump:
    """An instruction that depends on its own address, or changes how the next is decoded."""

    maker: ExitMaker
    wave: Wave
    operands: str

    def exit(self, address: int) -> Exit:
        return self.maker(self.wave, self.operands, address + 4)


def builder(name: str) -> Callable[[Wave, str], tuple[Step, ...]] | None:
    if _IDLE.fullmatch(name):
        return lambda wave, operands: ()
    return {"s_sendmsg": _send_message, "s_getreg_b32": _get_mode}.get(name)


def _send_message(wave: Wave, operands: str) -> tuple[Step, ...]:
    if "MSG_DEALLOC_VGPRS" not in operands:
        raise Unsupported("s_sendmsg")
    return ()


def _branch(register: str, when_set: bool) -> ExitMaker:
    def make(wave: Wave, operands: str, following: int) -> Exit:
        if not operands.isdecimal():
            raise Unsupported("a branch to a label")
        taken = following + 4 * ((int(operands) ^ 0x8000) - 0x8000)
        tested = wave.cell(register, "u32" if register == "scc" else wave.mask_kind)
        if_set, if_clear = (taken, following) if when_set else (following, taken)
        return lambda: if_set if tested[0] else if_clear

    return make


def _call(link: str, destination: str | None) -> ExitMaker:
    """`link` and `destination` are templates over the operands."""

    def make(wave: Wave, operands: str, following: int) -> Exit:
        names = operands.split(", ")
        saved = wave.result_cell(link.format(*names), "u64")
        target = wave.cell(destination.format(*names), "u64") if destination else (following,)

        def leave() -> int:
            address, saved[0] = target[0], following
            if not address:
                raise Fault("a call through a null pointer")
            return address

        return leave

    return make


def _trap(wave: Wave, operands: str, following: int) -> Exit:
    def leave() -> int:
        raise Fault("a trap")

    return leave


def _denormal_bits(field: str) -> tuple[int, int]:
    """The shift and the mask within the denormal mode of the bits that `hwreg(...)` names."""
    found = _MODE_FIELD.fullmatch(field)
    shift, size = (int(found[1]) - _FIRST_DENORMAL_BIT, int(found[2])) if found else (-1, 0)
    if shift < 0 or shift + size > 4:
        raise Unsupported(field)
    return shift, (1 << size) - 1 << shift


def _get_mode(wave: Wave, operands: str) -> tuple[Step, ...]:
    name, _, field = operands.partition(", ")
    target, (shift, mask) = wave.result_cell(name, "u32"), _denormal_bits(field)

    def step() -> None:
        target[0] = (wave.denormals[0] & mask) >> shift

    return (step,)


def _set_mode(wave: Wave, operands: str, following: int) -> Exit:
    field, _, source = operands.rpartition(", ")
    if "FLAT_SCR" in field:  # Scratch is a region of its own, and needs no base.
        return lambda: following
    value, (shift, mask) = wave.cell(source, "u32"), _denormal_bits(field) if field else (0, 15)

    def leave() -> int:
        wave.denormals[0] = wave.denormals[0] & ~mask | value[0] << shift & mask
        return following

    return leave


def _barrier(wave: Wave, operands: str, following: int) -> Exit:
    return lambda: -following


JUMPS: dict[str, ExitMaker] = {
    "s_endpgm": lambda wave, operands, following: lambda: 0,
    "s_branch": _branch("1", True),
    "s_cbranch_scc0": _branch("scc", False),
    "s_cbranch_scc1": _branch("scc", True),
    "s_cbranch_vccz": _branch("vcc", False),
    "s_cbranch_vccnz": _branch("vcc", True),
    "s_cbranch_execz": _branch("exec", False),
    "s_cbranch_execnz": _branch("exec", True),
    "s_getpc_b64": _call("{0}", None),
    "s_setpc_b64": _call("null", "{0}"),
    "s_swappc_b64": _call("{0}", "{1}"),
    "s_barrier": _barrier,
    "s_barrier_wait": _barrier,
    "s_trap": _trap,
    "s_code_end": _trap,
    "s_denorm_mode": _set_mode,
    "s_setreg_b32": _set_mode,
    "s_setreg_imm32_b32": lambda wave, operands, start: _set_mode(wave, operands, start + 4),
}
