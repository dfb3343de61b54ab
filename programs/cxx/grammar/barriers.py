"""Lanes that swap values through LDS. A construct in one file: node, text, rule and feature."""

from ..printer.types import spell
from ..printer.unit import Unit, prints
from ..tree.nodes import Statement, Written, options
from ..tree.types import Array, Type
from .builder import Builder, statement_rule
from .features import FEATURES

BARRIERS = FEATURES.declare("barriers", 0.06)
_BARRIER = (
    'static __device__ void barrier() {\n  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");\n'
    '  __builtin_amdgcn_s_barrier();\n  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");\n}'
)


class Exchange(Statement, frozen=True):
    """Take another lane's value of a variable."""

    variable: Written
    distance: int
    cost = 2
    plain = options(distance=1)
    convergent = True

    @property
    def construct(self) -> str:
        return "exchange through LDS"

    @property
    def subject(self) -> Type:
        return self.variable.type

    def well_typed(self) -> bool:
        return not isinstance(self.subject, Array)


@prints(Exchange)
def _text(unit: Unit, exchange: Exchange) -> list[str]:
    unit.declare("barrier", _BARRIER)
    tile, variable = unit.fresh("tile"), unit.text(exchange.variable)
    return [
        f"__shared__ {spell(unit, Array(exchange.variable.type, unit.lanes), tile)};",
        f"{tile}[{unit.lane()}] = {variable};",
        "barrier();",
        f"{variable} = {tile}[(lane + {exchange.distance}u) % {unit.lanes}];",
    ]


@statement_rule(10, BARRIERS)
def _exchange(builder: Builder) -> Statement | None:
    scope = builder.scope
    found = [
        each
        for each in scope.locals
        if each.writable and (type := each.variable.type).trivial and not type.has_pointer
        if not isinstance(type, Array)
    ]
    if scope.depth or not found:
        return None
    binding = builder.pick(found)
    binding.unread = True
    builder.fuel -= 3  # it prints as four statements
    return Exchange(binding.variable, builder.pick((1, 33, 7)))
