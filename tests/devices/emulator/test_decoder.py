"""Single lines of disassembly."""

import numpy as np
import pytest

from lowerdiff.devices.emulator.interpreter import Interpreter
from lowerdiff.devices.emulator.memory import IMAGE, Memory
from lowerdiff.devices.emulator.stops import Unsupported
from lowerdiff.lowering.disassembly import Listing


def execute(line, **registers):
    listing = Listing(f"\t{line} // 000000000000: 0\n\ts_endpgm // 000000000004: 0\n")
    interpreter = Interpreter(listing, 32)
    wave = interpreter.wave
    wave.restore((bytes(len(wave.scalars)), bytes(len(wave.vectors))))
    wave.memory, wave.exec[0], wave.denormals[0] = Memory(), 0x7FFF_FFFF, 15
    for name, value in registers.items():
        wave.view(name, "u32")[...] = value
    with np.errstate(all="ignore"):
        interpreter.run(IMAGE << 32, budget=10)
    return wave


SDWA = "dst_sel:{} dst_unused:UNUSED_{} src0_sel:{} src1_sel:DWORD"
EXAMPLES = [
    ("v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v0, v1", {"v1": 5, "v2": 6}, 5),
    ("v_mov_b16_e32 v0.h, v1.l", {"v0": 0x1111_2222, "v1": 0x3333_4444}, 0x4444_2222),
    ("v_add_nc_u16 v0, v1, 1 op_sel:[1,0,1]", {"v0": 7, "v1": 0x2_0000}, 0x3_0007),
    ("v_pk_add_f16 v0, v0, 1.0 op_sel:[1,0] op_sel_hi:[0,0]", {"v0": 0x4000_3C00}, 0x4000_4200),
    ("v_add_f32_e64 v0, -|v1|, neg(0.5)", {"v1": 0xBF80_0000}, 0xBFC0_0000),
    ("v_max_f32_e32 v0, v1, v2", {"v1": 0x8000_0000, "v2": 0}, 0),
    ("v_mul_f32_e32 v0, v1, v1", {"v1": 0xFFC1_2345}, 0x7FC0_0000),
    ("v_cvt_i32_f32_e32 v0, 0x7f800000", {}, 0x7FFF_FFFF),
    ("v_cvt_f32_f64_e32 v0, 0x40080000", {}, 0x4040_0000),
    ("v_perm_b32 v0, v1, v2, 0xd080c04", {"v1": 0xAB, "v2": 0x8000}, 0xFFFF_00AB),
    ("v_bfe_i32 v0, v1, 4, 0", {"v1": 0xFFFF_FFFF}, 0),
    ("v_bfe_i32 v0, v1, 4, 4", {"v1": 0x80}, 0xFFFF_FFF8),
    (
        "v_or_b32_sdwa v0, sext(v1), v2 " + SDWA.format("WORD_1", "PAD", "BYTE_1"),
        {"v1": 0x8000},
        0xFF80_0000,
    ),
    (
        "v_or_b32_sdwa v0, v1, v2 " + SDWA.format("BYTE_1", "PRESERVE", "WORD_1"),
        {"v0": 1, "v1": 0x1234_0000},
        0x3401,
    ),
]


@pytest.mark.parametrize(("line", "registers", "expected"), EXAMPLES)
def test_an_instruction_writes_the_active_lanes(line, registers, expected):
    result = execute(line, **registers).view("v0", "u32").tolist()
    assert result == [expected] * 31 + [registers.get("v0", 0)]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]", "v_wmma_f32_16x16x16_f16"),
        ("v_add_f32_e64 v0, v1, v2 byte_sel:1", "modifier byte_sel"),
        ("v_and_b32_e64 v0, v1, v2 clamp", "modifier clamp"),
        ("ds_store_b32 v0, v1 gds", "modifier gds"),
        ("s_mov_b32 s0, src_pops_exiting_wave_id", "operand src_pops_exiting_wave_id"),
        ("v_add_f32_e32 v0, v1", "v_add_f32_e32 with these operands"),
    ],
)
def test_what_is_unknown_is_named(line, reason):
    with pytest.raises(Unsupported, match=f"^{reason}$"):
        execute(line)


@pytest.mark.parametrize("method", ["assign", "active"], ids=["decoding", "running"])
def test_an_exception_of_our_own_is_not_taken_for_a_gap(monkeypatch, method):
    def broken(*_):
        raise KeyError("ours")

    wave = execute("v_nop")
    monkeypatch.setattr(wave, method, broken)
    with pytest.raises(KeyError, match="ours"):
        execute(f"v_mov_b32_e32 v{200 + (method == 'active')}, v199")
