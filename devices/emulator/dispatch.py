"""What the runtime and the hardware do to start a kernel, and the turns that its waves take.

Workgroups run one after another. Within one, each wave runs until it ends or meets a barrier.
"""

import struct
import threading
from collections import deque
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ...lowering.code_object import CodeObject, Kernel
from ...lowering.targets import target_of
from ..texture import TextureFault, TextureUnit
from .instructions.access import SCRATCH_RESOURCE
from .interpreter import Interpreter
from .memory import IMAGE, KERNARG, PACKET, PRIVATE, QUEUE, SHARED, UNWRITTEN, Memory, Region
from .stops import Fault, Unsupported
from .wave import Wave

_DYNAMIC_STACK = 16 << 10
_QUEUE_SIZE = 256
_ONE_AT_A_TIME = threading.Lock()

# What a wave may ask for in its first registers, in the order of the descriptor's bits.
_USER_REGISTERS = (
    SCRATCH_RESOURCE,
    *(struct.pack("<Q", region << 32) for region in (PACKET, QUEUE, KERNARG)),
    bytes(8),  # The dispatch ID.
    bytes(8),  # The base of flat scratch.
    bytes(4),  # The size of the private segment, which compiled code never asks for.
)


def dispatch(
    code: CodeObject,
    kernel: Kernel,
    arguments: bytes,
    memory: Memory,
    textures: TextureUnit,
    *,
    lanes: int,
    groups: int,
    budget: int,
) -> None:
    """Run a grid along x, or raise Stop. `arguments` lacks the hidden ones."""
    if kernel.float_modes.round_f32 or kernel.float_modes.round_f64:
        raise Unsupported("a rounding mode")
    if lanes > kernel.max_lanes:
        raise Fault(f"a workgroup of {lanes} for a kernel that takes {kernel.max_lanes}")
    segment = _kernarg_segment(kernel, arguments, lanes, groups)
    regions = memory.regions | {
        KERNARG: _constant(segment),
        PACKET: _constant(_packet(kernel, lanes, groups)),
        QUEUE: _constant(bytes(_QUEUE_SIZE)),
    }
    interpreter = Interpreter(code.listing(kernel.name), kernel.wave_size)
    with _ONE_AT_A_TIME, np.errstate(all="ignore"):
        image, variables = _load(code)
        image.data[image.writable_from :] = variables
        regions[IMAGE], interpreter.wave.textures = image, textures
        try:
            for group in range(groups):
                regions[SHARED] = Region(UNWRITTEN * kernel.shared_size)
                waves = _start_waves(interpreter.wave, code.target, kernel, regions, group, lanes)
                _run_group(interpreter, waves, (IMAGE << 32) + kernel.entry, budget)
        except TextureFault as fault:
            raise Fault(str(fault)) from fault


def _run_group(interpreter: Interpreter, waves: Iterator[None], entry: int, budget: int) -> None:
    wave, waiting = interpreter.wave, deque()

    def take_turn(address: int, left: int) -> None:
        address, left = interpreter.run(address, left)
        if address:
            waiting.append((wave.save(), wave.memory, address, left))

    for _ in waves:
        take_turn(entry, budget)
    while waiting:
        registers, wave.memory, address, left = waiting.popleft()
        wave.restore(registers)
        take_turn(address, left)


def _start_waves(
    wave: Wave, target: str, kernel: Kernel, regions: dict[int, Region], group: int, lanes: int
) -> Iterator[None]:
    """Make `wave` each of a workgroup's waves in turn."""
    stack = UNWRITTEN * (kernel.private_size + _DYNAMIC_STACK * kernel.dynamic_stack)
    for first in range(0, lanes, wave.width):
        wave.restore(wave.unwritten)
        wave.memory = Memory(regions | {PRIVATE: Region(stack, rows=wave.width)})
        _set_scalars(wave, target, kernel, group, first // wave.width)
        wave.cell("exec", "u64")[0] = (1 << min(wave.width, lanes - first)) - 1
        wave.file[:, 0] = np.arange(first, first + wave.width)
        if target_of(target).generation == "gfx10.3":  # Later generations pack y and z into v0.
            wave.file[:, 1:3] = 0
        yield


def _set_scalars(wave: Wave, target: str, kernel: Kernel, group: int, number: int) -> None:
    asked = kernel.system_registers
    user = b"".join(
        value for bit, value in enumerate(_USER_REGISTERS) if kernel.user_registers >> bit & 1
    )
    # The group's x, y and z, its shape, and the wave's offset in scratch.
    system = [(7, group), (8, 0), (9, 0), (10, 0), (0, 0)]
    given = user.ljust(4 * (asked >> 1 & 31), b"\0") + b"".join(
        value.to_bytes(4, "little") for bit, value in system if asked >> bit & 1
    )
    wave.scalars[: len(given)] = given
    if target_of(target).generation == "gfx12":
        for name, value in ("ttmp7", 0), ("ttmp8", number << 25), ("ttmp9", group):
            wave.cell(name, "u32")[0] = value
    wave.scc[0] = 0
    wave.denormals[0] = kernel.float_modes.denormals_f32 | kernel.float_modes.denormals_f64 << 2


def _constant(data: bytes | bytearray) -> Region:
    return Region(data, writable_from=len(data))


@lru_cache(maxsize=4)
def _load(code: CodeObject) -> tuple[Region, bytes]:
    """The loaded image, and what its writable end holds at the start of a run."""
    size = max(section.address + len(section.data) for section in code.data)
    image = bytearray(size)
    for section in code.data:
        image[section.address : section.address + len(section.data)] = section.data
    for place, address in code.relocations.items():
        struct.pack_into("<Q", image, place, (IMAGE << 32) + address)
    writable = [section.address for section in code.data if section.writable]
    region = Region(image, writable_from=min(writable, default=size))
    return region, bytes(region.data[region.writable_from :])


def _kernarg_segment(kernel: Kernel, arguments: bytes, lanes: int, groups: int) -> bytearray:
    hidden = {
        "hidden_block_count_x": groups,
        "hidden_block_count_y": 1,
        "hidden_block_count_z": 1,
        "hidden_group_size_x": lanes,
        "hidden_group_size_y": 1,
        "hidden_group_size_z": 1,
        "hidden_grid_dims": 1,
        "hidden_private_base": PRIVATE,
        "hidden_shared_base": SHARED,
        "hidden_queue_ptr": QUEUE << 32,
    }
    segment = bytearray(arguments).ljust(kernel.kernarg_size, b"\0")
    for each in kernel.hidden_arguments:
        value = hidden.get(each.value_kind, 0)
        segment[each.offset : each.offset + each.size] = value.to_bytes(each.size, "little")
    return segment


def _packet(kernel: Kernel, lanes: int, groups: int) -> bytes:
    """An hsa_kernel_dispatch_packet_t."""
    kind, dimensions = 2, 1
    return struct.pack(
        "<5H2x5I2Q16x",
        *(kind, dimensions, lanes, 1, 1),
        *(lanes * groups, 1, 1, kernel.private_size, kernel.shared_size),
        *((IMAGE << 32) + kernel.descriptor, KERNARG << 32),
    )
