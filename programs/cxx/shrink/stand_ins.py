"""Stand-ins for the parts that an edit cuts away.

Zeroes hide most wrong results. A *stand-in* is as simple as a constant, but has bits set all over,
differs from other stand-ins, and where it can differs from lane to lane.
"""

from functools import lru_cache
from itertools import islice

from ....corpus.verdict import Symptom
from ...choices import SeededChoices
from ..inputs import draw_input
from ..tree import nodes
from ..tree.layout import is_plain_number
from ..tree.nodes import Body, Expression, Literal, Place, Read, Variable
from ..tree.outputs import as_number, is_one_number, leaves
from ..tree.types import BOOL, VOID, Array, Enum, Record, Scalar, Type, Vector, scalar_of
from ..tree.values import item_types, simplest

_MOST_OUTPUTS = 8
_STAND_IN_NUMBERS = 1 << 20
"""Variables that stand-ins point at are numbered from here."""


def needs_values(symptom: Symptom) -> bool:
    """A front end fails on a construct whatever its operands hold, and wherever its value goes."""
    return (symptom.oracle, symptom.goal) != ("compile", "ir")


@lru_cache(maxsize=512)
def stand_in(type: Type, salt: int) -> Expression:
    if is_plain_number(type):
        return Read(type, nodes.Input(type, draw_input(SeededChoices(salt), type)))
    if isinstance(type, Array | Record):
        items = enumerate(item_types(type))
        return nodes.Construct(type, tuple(stand_in(item, salt * 3 + at) for at, item in items))
    return busy_constant(type, salt)


def busy_constant(type: Type, salt: int) -> Expression:
    if isinstance(type, Scalar | Enum):
        return Literal(type, _busy_number(scalar_of(type), salt))
    if isinstance(type, Vector | Array | Record):
        items = enumerate(item_types(type))
        return nodes.Construct(type, tuple(busy_constant(t, salt * 3 + at) for at, t in items))
    plain = simplest(type)
    if isinstance(plain, nodes.Address) and isinstance(spare := plain.place, Variable):
        initial = None if spare.type.has_handle else busy_constant(spare.type, salt)
        return nodes.Address(
            type, Variable(spare.type, _STAND_IN_NUMBERS + salt, spare.storage, initial)
        )
    return plain


def _busy_number(scalar: Scalar, salt: int) -> int | float:
    if scalar.is_float:
        return salt % 8 + 1.5
    if scalar == BOOL:
        return (salt + 1) % 2
    return (0x01020304_05060708 + salt % 64 * 0x01010101_01010101) & scalar.limits[1]


def use(value: Expression, variable: Variable, *, shown: bool) -> Body:
    """Statements that take a value. `variable` is of its type, and free to hold it."""
    if value.type == VOID:
        return (nodes.Evaluate(value),)
    if shown and is_one_number(value.type):
        return (nodes.Output(as_number(value)),)
    return nodes.Declare(value, variable), *(outputs(variable) if shown else ())


def outputs(place: Place) -> Body:
    """Statements that write out what a place holds."""
    numbers = (as_number(Read(leaf.type, leaf)) for leaf in islice(leaves(place), _MOST_OUTPUTS))
    return tuple(map(nodes.Output, numbers))
