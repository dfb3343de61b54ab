"""A kernel of arithmetic and one for each image builtin, with results that are specified exactly.

Texels are small whole numbers, sizes are powers of two, and positions lie a quarter of a texel
from a centre. No filter then needs more precision than hardware has, and no tie needs breaking.
"""

import random
from dataclasses import dataclass
from typing import get_args

import numpy as np

from ...corpus.case import Case
from ...corpus.errors import LowerdiffError
from ...corpus.launch import AddressMode, Block, Format, Image, Launch, Patch, Sampler, texel_count
from ...lowering.catalog import AXES, BUILTINS, Builtin
from ...lowering.clang import Clang
from ...lowering.code_object import CodeObject
from ...lowering.hip import HipPath
from ...lowering.targets import target_of
from ..device import Device
from ..emulator import Emulator
from ..host import HostReference
from ..texture.texels import FORMATS, example_size
from .linear import can_hold

_LANES = 8
_LEVELS = 3
_WORDS = 16
_ARGUMENTS = (
    Block(bytes(8), (Patch(0, "buffer", 0),)),
    Block(bytes(8), (Patch(0, "buffer", 1),)),
    Block(bytes(32), (Patch(0, "image", 0),)),
    Block(bytes(16), (Patch(0, "sampler", 0),)),
)
_TYPES = """\
typedef float float4 __attribute__((ext_vector_type(4)));
typedef _Float16 half4 __attribute__((ext_vector_type(4)));
typedef int int4 __attribute__((ext_vector_type(4)));
"""
_ARITHMETIC = """\
extern "C" __attribute__((global)) void arithmetic(float *values) {
  float &value = values[__builtin_amdgcn_workitem_id_x()];
  value = value * value + 0.5f;
}
"""


@dataclass(frozen=True)
class Comparison:
    model: str
    """What the GPU was held to."""
    agreed: int
    differences: dict[str, str]
    """What went wrong, by the builtin's short name."""
    refused: dict[str, str]
    """Why lowerdiff could not try a sample, by the builtin's short name."""


def compare_samples(gpu: Device, target: str, clang: Clang) -> Comparison:
    source, launches = samples(target)
    code = build(clang, target, source)
    if target_of(target).emulated:
        model = "the emulator"
        expected = [Emulator().run(code, each, code.kernels[each.kernel]) for each in launches]
    else:
        model = "the host reference"
        case = Case(family="hip", source=source, target=target, launches=tuple(launches))
        (expected,) = HostReference(clang).run([case])
    differences, refused = {}, {}
    for launch, right in zip(launches, expected, strict=True):
        name = launch.kernel
        if not all(can_hold(target, image) for image in launch.images):
            refused[name] = f"no cube or mipmap can be made on {target}"
        elif right.status == "unsupported":
            refused[name] = right.reason
        elif refusal := gpu.refusal(target, launch):
            differences[name] = refusal
        elif (real := gpu.run(code, launch, code.kernels[name])) != right or real.status != "ok":
            differences[name] = real.reason or right.reason or "the outputs differ"
    return Comparison(model, len(launches) - len(differences) - len(refused), differences, refused)


def build(clang: Clang, target: str, source: str, *flags: str) -> CodeObject:
    path = HipPath("classic", clang, target, ("-O2", *flags))
    ir = path.front_end(source)
    image = path.back_end(ir) if isinstance(ir, str) else ir
    if not isinstance(image, bytes):
        raise LowerdiffError(f"{clang.path} cannot build the samples: {image.stderr[:200]!r}")
    return CodeObject(image, target, clang.tool("llvm-objdump"))


def samples(target: str) -> tuple[str, list[Launch]]:
    """A source with a kernel for each sample, and a launch of each."""
    builtins = [builtin for builtin in BUILTINS if builtin.available_on(target)]
    values = Block(np.arange(_LANES, dtype=np.float32).tobytes(), element="f32")
    arithmetic = Launch("arithmetic", _LANES, _ARGUMENTS[:1], (values,))
    source = _TYPES + _ARITHMETIC + "".join(map(_kernel, builtins))
    return source, [arithmetic, *map(_launch, builtins)]


def _kernel(builtin: Builtin) -> str:
    dmask = 2 if builtin.operation == "gather4_lz" else (1 << builtin.width) - 1
    data = "__builtin_convertvector(texels[lane], half4)"
    data = {"v4f32": "texels[lane]", "v4f16": data, "f32": "texels[lane].x"}[builtin.texel]
    fixed = {"dmask": str(dmask), "data": data, "texture": "texture", "sampler": "sampler"}
    fixed |= dict.fromkeys(("unorm", "texfailctrl", "cachepolicy"), "0")
    words = (f"operands[lane * {_WORDS} + {word}]" for word in range(_WORDS))
    arguments = ", ".join(fixed.get(each.role) or next(words) for each in builtin.parameters)
    statement = f"{builtin.name}({arguments})"
    if not builtin.stores:
        widened = f"__builtin_convertvector({statement}, float4)"
        statement = f"texels[lane] = {widened if builtin.texel == 'v4f16' else statement}"
    return (
        f'extern "C" __attribute__((global)) void {builtin.short_name}(float4 *texels, '
        f"{'float' if builtin.samples else 'int'} *operands, __amdgpu_texture_t texture, "
        f"int4 sampler) {{\n  int lane = __builtin_amdgcn_workitem_id_x();\n  {statement};\n}}\n"
    )


def _launch(builtin: Builtin) -> Launch:
    chance = random.Random(builtin.name)
    # Rounding to half, and of RGBA8's 255ths in a filter, is not specified exactly.
    halves = builtin.texel == "v4f16"
    formats: list[Format] = [each for each in FORMATS if not (halves and each == "rgba8")]
    format = "r32f" if builtin.stores and builtin.width == 1 else chance.choice(formats)
    filter = "point" if halves or format == "rgba8" else chance.choice(("point", "linear"))
    mode = "edge" if builtin.dimension == "cube" else chance.choice(get_args(AddressMode))
    levels = _LEVELS if builtin.operation.endswith(("_mip", "_l", "_d")) else 1
    size = example_size(builtin.dimension)
    channel, count = FORMATS[format]
    numbers = texel_count(builtin.dimension, size, levels) * count
    texels = np.array(chance.choices(range(16), k=numbers), channel).tobytes()

    operands = np.zeros((_LANES, _WORDS), np.float32 if builtin.samples else np.int32)
    for lane, row in enumerate(operands):
        values = _operands(builtin, lane, chance)
        row[: len(values)] = values
    data = np.array(chance.choices(range(16), k=4 * _LANES), np.float32)
    return Launch(
        kernel=builtin.short_name,
        lanes=_LANES,
        arguments=_ARGUMENTS,
        buffers=(Block(data.tobytes(), element="f32"), Block(operands.tobytes())),
        images=(Image(builtin.dimension, format, *size, levels, texels, builtin.stores),),
        samplers=(Sampler((mode, mode, mode), filter, filter, "point" if levels > 1 else None),),
    )


def _operands(builtin: Builtin, lane: int, chance: random.Random) -> list[float]:
    roles, size = AXES[builtin.dimension], example_size(builtin.dimension)
    has_level = builtin.operation.endswith(("_mip", "_l"))
    level = chance.randrange(_LEVELS) if has_level or builtin.operation == "sample_d" else 0
    values: list[float] = []
    if builtin.operation == "sample_d":
        values = [0.0] * 2 * roles.count("coordinate")
        values[0] = 2**level / size[0]
    for axis, role in enumerate(roles):
        if role != "coordinate":
            values.append(chance.randrange(size[2]))
        elif not builtin.samples:
            # Each lane has a column of its own, so no two store to one texel.
            values.append(chance.randrange(size[axis] >> level) if axis else lane)
        elif builtin.dimension == "cube":
            values.append(1 + (chance.randrange(2 * size[axis]) + 0.5) / 2 / size[axis])
        else:
            values.append(
                (chance.randrange(-2 * size[axis], 4 * size[axis]) + 0.5) / 2 / size[axis]
            )
    return [*values, level] if has_level else values
