"""Draw a whole program: its features, its functions, and inputs on which it is defined."""

from contextlib import suppress

from ....corpus.settings import Settings
from ....devices.spirv.operations import Undefined
from ....lowering.spirv.types import F16, I32, Pointer, Type
from ...choices import Choices
from ..evaluator import evaluate
from ..features import draw_features
from ..tree import ENTRY_FUNCTION, Expr, Function, Module, Program
from . import mistakes
from .images import draw_resources
from .scope import Scope
from .statements import FunctionBuilder
from .values import draw_value

LANES = 4


def draw_program(choices: Choices, settings: Settings) -> Program:
    features = draw_features(choices, settings)
    if "ill-typed" in features:
        allowed = (features | mistakes.NEEDS).difference(settings.without_features)
        for _ in range(_MISTAKE_ATTEMPTS):
            if module := mistakes.draw_mistake(Scope(choices, allowed)):
                return Program(module, ill_typed=True)
    while True:
        # Guards rule out all but a float that leaves its range, which is rare.
        with suppress(Undefined):
            program = _draw(Scope(choices, features))
            evaluate(program)
            return program


_MISTAKE_ATTEMPTS = 8


def _draw(scope: Scope) -> Program:
    choices, resources = scope.choices, draw_resources(scope)
    if "calls" in scope.features:
        for name in "gh"[: choices.between(1, 2)]:
            scope.functions.append(_helper(scope, name, resources))
    passable = [each for each in scope.palette.scalars if each != F16]
    types = [I32, *(choices.pick(passable) for _ in range(choices.between(1, 3)))]
    entry = FunctionBuilder(scope, I32).build(
        ENTRY_FUNCTION, types, resources, choices.between(3, 8)
    )
    # Lanes would race for the texels that they write.
    count = 1 if "storage-images" in scope.features else LANES
    lanes = tuple(tuple(draw_value(choices, type_) for type_ in types) for _ in range(count))
    return Program(Module((*scope.functions, entry)), lanes)


def _helper(scope: Scope, name: str, resources: list[Expr]) -> Function:
    choices = scope.choices
    types: list[Type] = [scope.some_type() for _ in range(choices.between(1, 2))]
    if "variables" in scope.features and scope.maybe("pointer-parameters"):
        types.append(Pointer(scope.some_type()))
    result = I32 if choices.chance(0.6) else scope.some_type()
    wanted = resources if choices.chance(0.5) else []
    return FunctionBuilder(scope, result).build(name, types, wanted, choices.between(1, 3))
