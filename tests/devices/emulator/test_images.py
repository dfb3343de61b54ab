"""Image instructions whose operands are packed two to a register, against the host reference."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

from lowerdiff.corpus.case import Case
from lowerdiff.corpus.launch import Block, Image, Patch, Sampler
from lowerdiff.devices.emulator import Emulator
from lowerdiff.devices.host import HostReference
from lowerdiff.lowering.bundle import entry_symbol
from lowerdiff.lowering.catalog import BUILTINS
from lowerdiff.oracles.outputs import difference
from support.emulation import TARGETS, build, kernel, launch_with

TYPEDEFS = "".join(
    f"typedef {element} {name} __attribute__((ext_vector_type(4)));"
    for name, element in (("float4", "float"), ("half4", "_Float16"), ("int4", "int"))
)
SHAPES = {
    "1d": (32, 1, 1), "1darray": (32, 1, 4), "2d": (32, 4, 1),
    "2darray": (32, 4, 4), "3d": (32, 4, 4), "cube": (32, 32, 6),
}  # fmt: skip


def call_of(builtin, narrow, draw):
    """Operands of the `narrow` roles come from 16 bits, which the optimiser turns to a16 or g16."""
    dmask = 2**builtin.width - 1 if builtin.stores else draw.choice(builtin.dmasks[1:])
    fixed = {"dmask": dmask, "texture": "t", "sampler": "s", "unorm": "false", "cachepolicy": 0}
    fixed["texfailctrl"] = 0 if builtin.stores else draw.choice((0, 1))
    fixed["data"] = f"(({builtin.parameters[0].type} *)f)[LANE]"
    operands = []
    for at, parameter in enumerate(builtin.parameters):
        source = "fh" if builtin.samples else "is"
        operand = f"{source[parameter.role in narrow]}_[LANE + {at}]".replace("f_", "f")
        if builtin.stores and at == 2:
            operand = "(unsigned short)LANE"  # No two lanes store to one texel.
        operands.append(str(fixed.get(parameter.role, operand)))
    call = f"{builtin.name}({', '.join(operands)})"
    if builtin.stores:
        return f"{call};"
    count = 4 if builtin.operation == "gather4_lz" else dmask.bit_count()
    parts = ["r"] if builtin.width == 1 else [f"r[{at}]" for at in range(count)]
    kept = "".join(f"out[{32 * at} + LANE] = {part};" for at, part in enumerate(parts))
    return f"auto r = {call}; {kept}"


def case_of(builtin, narrow, seed):
    values = np.random.default_rng(seed)
    width, height, depth = SHAPES[builtin.dimension]
    slices = depth // 2 if builtin.dimension == "3d" else depth
    texels = values.random(4 * (width * height * depth + width // 2 * -(-height // 2) * slices))
    data = texels.astype(np.float32).tobytes()
    image = Image(builtin.dimension, "rgba32f", width, height, depth, 2, data, builtin.stores)
    reals = values.random(128) ** 3 + (builtin.dimension == "cube")
    whole = values.integers(0, 3, 128)
    arrays = [reals.astype("f4"), reals.astype("f2"), whole.astype("i4"), whole.astype("u2")]
    launch = launch_with(np.zeros(128, "f4"), *arrays)
    handles = Block(bytes(32), (Patch(0, "image", 0),)), Block(bytes(16), (Patch(0, "sampler", 0),))
    launch = replace(
        launch,
        arguments=launch.arguments + handles,
        images=(image,),
        samplers=(Sampler(magnify="linear", minify="linear", mip="linear"),),
    )
    parameters = "float *out, float *f, _Float16 *h_, int *i_, unsigned short *s_, "
    body = f"if (LANE != 5) {{ {call_of(builtin, narrow, random.Random(seed))} }}"
    source = kernel(parameters + "__amdgpu_texture_t t, int4 s", body, TYPEDEFS)
    return Case(family="hip", source=source, launches=(launch,), generated=True)


@pytest.mark.parametrize("target", TARGETS)
def test_each_packing_agrees_with_the_host(clang, target):
    addresses = ("coordinate", "layer", "face", "level")
    variants = [(builtin, addresses) for builtin in BUILTINS if builtin.texel == "v4f16"]
    variants += [
        (builtin, narrow)
        for builtin in BUILTINS
        if builtin.operation == "sample_d" and builtin.texel == "v4f32"
        for narrow in ((), ("gradient",), ("gradient", *addresses))
    ]
    cases = [replace(case_of(*each, seed), target=target) for seed, each in enumerate(variants)]
    code = build(clang, [case.source for case in cases], target)
    wrong = {}
    for member, (expected,) in enumerate(HostReference(clang).run(cases)):
        assert expected.status == "ok", expected.reason
        launch = replace(cases[member].launches[0], kernel=entry_symbol(member))
        outputs = Emulator().run(code, launch, code.kernels[launch.kernel])
        if found := difference(launch, {"emulator": outputs, "host": expected}):
            wrong[variants[member][0].short_name, variants[member][1]] = outputs.reason or found
    assert wrong == {}
    first = min(code.kernels.values(), key=lambda each: each.entry)
    listing = "".join(code.listing(first.name).lines_from(first.entry))
    assert all(form in listing for form in (" a16", "_g16", " d16", " tfe", ", [v"))
