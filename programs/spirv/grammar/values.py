"""Draw types, and values of them that lean towards the boundaries."""

from ....devices.spirv.operations import Value, fit
from ....lowering.spirv.types import (
    BOOL,
    F32,
    I32,
    Array,
    Matrix,
    Record,
    Scalar,
    Type,
    Vector,
    members,
)
from ...choices import Choices


def draw_value(choices: Choices, type_: Type) -> Value:
    if not isinstance(type_, Scalar):
        parts = members(type_)
        if len(set(parts)) == 1 and choices.chance(0.25):
            return (draw_value(choices, parts[0]),) * len(parts)
        return tuple(draw_value(choices, each) for each in parts)
    if type_ == BOOL:
        return choices.chance(0.5)
    if type_.kind == "float":
        # Quarters keep most arithmetic exact, however a driver fuses or orders it.
        return choices.between(0, 24) * choices.pick((1, 1, -1)) / 4
    top = 1 << type_.bits - 1
    match choices.below(5):
        case 0:
            number = choices.pick((0, 1, -1, 2))
        case 1:
            number = choices.between(-9, 16)
        case 2:
            number = choices.pick((top, top - 1, top + 1, -2))
        case 3:
            number = (1 << choices.below(type_.bits)) - choices.below(2)
        case _:
            number = choices.below(1 << 32) << 32 | choices.below(1 << 32)
    return fit(type_, number)


class Palette:
    """The few types of one program. With few, values of the same type meet often."""

    def __init__(self, choices: Choices, features: frozenset[str]) -> None:
        self._choices = choices
        widths = [bits for bits in (8, 16) if "narrow-ints" in features]
        self.ints = [I32, *(Scalar("int", bits) for bits in widths)]
        if "wide-ints" in features:
            self.ints.append(Scalar("int", 64))
        if "signedness" in features:
            self.ints += [Scalar("int", choices.pick(self.ints).bits, sign) for sign in ("s", "u")]
        self.floats = [F32] if "floats" in features else []
        if self.floats and "other-floats" in features:
            self.floats.append(Scalar("float", choices.pick((64, 16))))
        self.scalars = [*self.ints, *self.floats, BOOL]
        self.types: list[Type] = [I32, *self.scalars]
        if "vectors" in features:
            self.types += [Vector(choices.pick(self.scalars), choices.between(2, 4)) for _ in "ab"]
            if self.floats and "matrices" in features:
                column = Vector(choices.pick(self.floats), choices.between(2, 4))
                self.types += [column, Matrix(column, choices.between(2, 3))]
        for _ in range(choices.between(1, 2)):
            if "arrays" in features:
                self._add(Array(self._member(), choices.between(1, 3)))
            if "structs" in features:
                self._add(Record(tuple(self._member() for _ in range(choices.between(1, 3)))))

    def _member(self) -> Type:
        return self._choices.pick(self.types[-3:] if self._choices.chance(0.5) else self.types)

    def _add(self, aggregate: Type) -> None:
        if _components(aggregate) <= _COMPONENT_LIMIT:
            self.types.append(aggregate)


_COMPONENT_LIMIT = 14


def _components(type_: Type) -> int:
    return sum(map(_components, members(type_))) or 1
