"""Launches for a hand-written module: one for each entry point and each function on scalars."""

from array import array
from collections.abc import Iterator

from ...corpus.launch import Block, Launch, Sampler
from ...corpus.verdict import Tally
from ...devices.spirv.interpreter import interpret
from ...lowering.spirv.binary import BUILT_IN, Function, Module
from ...lowering.spirv.harness import ENTRY, SLOT, with_entry_point
from ...lowering.spirv.types import Opaque, Sampled, Texture, scalar_of
from ...programs.choices import SeededChoices
from ...programs.spirv.grammar.values import draw_value
from ...programs.spirv.inputs import function_launch, image_for

LANES = 32
_SAMPLER = Sampler(("repeat", "mirror", "edge"), "linear", "linear", "linear")
_PERIOD = 251


def launches_for(module: Module, buffer_size: int, tally: Tally) -> list[Launch]:
    if obstacle := _obstacle(module):
        tally.skip_run(obstacle)
        return []
    if module.entry_points:
        return [each for name in module.entry_points for each in _shader(module, name, buffer_size)]
    launches = []
    for function in module.functions.values():
        if not function.body:
            continue
        if not function.on_scalars or function.id not in module.names:
            tally.leave_unchecked(
                "a function that is not on scalars is run only through its callers"
            )
        elif launch := _function(module, function):
            launches.append(launch)
        else:
            tally.leave_unchecked("a function is undefined on every input that was tried")
    if not launches:
        tally.skip_run("the module has no entry point, and no function on scalars that can be run")
    return launches


def fits(module: Module, launch: Launch) -> bool:
    """Whether a launch, which may have been stored with another source, gives all that it needs."""
    function, bound = module.function(launch.kernel), _bound(module)
    if not function or _obstacle(module):
        return False
    if launch.kernel in module.entry_points:
        sizes = [1] * _buffer_count(module)
    elif function.on_scalars and not module.entry_points:
        sizes = [SLOT * launch.lanes * len(function.parameters), SLOT * launch.lanes]
    else:
        return False
    textures = [Texture(each.dimension, each.writable) for each in launch.images]
    return (
        len(sizes) == len(launch.buffers)
        and all(len(block.data) >= size for block, size in zip(launch.buffers, sizes, strict=True))
        and textures == [each for each in bound if isinstance(each, Texture)]
        and len(textures) + len(launch.samplers) == len(bound)
    )


def _buffer_count(module: Module) -> int:
    return sum(each.kind in ("buffer", "uniform") for each in module.resources())


def _obstacle(module: Module) -> str | None:
    resources = module.resources()
    if any(each.kind == "other" or each.type == Opaque("image") for each in resources):
        return "the module has a kind of image or resource that lowerdiff cannot make"
    if not module.entry_points and _buffer_count(module):
        return "the module has buffers and no entry point"
    bound = {each.variable for each in resources}
    for variable, pointer in module.variables.items():
        provided = variable in bound or (variable, BUILT_IN) in module.decorations
        if not provided and pointer.storage not in ("Private", "Workgroup"):
            return "the module has a variable that is neither bound nor built in"
    return None


def _bound(module: Module) -> list[Texture | Sampler]:
    found: list[Texture | Sampler] = []
    for resource in module.resources():
        match resource.type:
            case Texture() as texture:
                found.append(texture)
            case Sampled(Texture() as texture):
                found += [texture, _SAMPLER]
            case _ if resource.kind == "sampler":
                found.append(_SAMPLER)
    return found


def _shader(module: Module, name: str, buffer_size: int) -> Iterator[Launch]:
    """Nothing says what its buffers hold, so it gets small integers, and then small floats."""
    bound = _bound(module)
    count = _buffer_count(module)
    choices = SeededChoices(name)
    for code, scale in (("I", 1), ("f", 0.25)):
        periods = [
            array(code, [choices.below(16) * scale for _ in range(_PERIOD)]) for _ in range(count)
        ]
        contents = [each.tobytes() * (buffer_size // _PERIOD + 1) for each in periods]
        yield Launch(
            name,
            lanes=1,
            buffers=tuple(Block(data[:buffer_size], element="mixed") for data in contents),
            images=tuple(image_for(each) for each in bound if isinstance(each, Texture)),
            samplers=tuple(each for each in bound if isinstance(each, Sampler)),
        )


def _function(module: Module, function: Function) -> Launch | None:
    """On those of some seeded inputs where it is not known to be undefined or endless."""
    name, bound = module.names[function.id], _bound(module)
    types = [scalar_of(type_) for _, type_ in function.parameters]
    choices = SeededChoices(name)
    drawn = [tuple(draw_value(choices, type_) for type_ in types) for _ in range(2 * LANES)]
    alone = with_entry_point(module, function, 1)
    # Lanes would race for the texels that they write.
    most = 1 if any(isinstance(each, Texture) and each.writable for each in bound) else LANES
    lanes = []
    for lane in dict.fromkeys(drawn):
        status = interpret(alone, function_launch(ENTRY, types, [lane], bound), steps=5000).status
        if status in ("ok", "unsupported") and len(lanes) < most:
            lanes.append(lane)
    return function_launch(name, types, lanes, bound) if lanes else None
