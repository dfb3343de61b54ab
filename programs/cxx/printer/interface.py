"""The kernel's parameters, gathered as the source is printed, and the launch that fills them."""

from typing import NamedTuple

from ....corpus.launch import Block, Element, Image, Launch, Patch, Sampler
from ....lowering.bundle import ENTRY
from ..tree.layout import encode, layout
from ..tree.nodes import Address, Descriptor, Expression, Variable
from ..tree.types import Type, scalar_of
from ..tree.values import simplest

_UNWRITTEN = b"\xa5"
"""Not zero, so that a lost store of zero shows."""
_FLOAT_ELEMENTS: dict[int, Element] = {16: "f16", 32: "f32", 64: "f64"}


class _Table(NamedTuple):
    """A buffer with rows of values, one value for each lane."""

    type: Type
    rows: list[bytes]


class _Constant(NamedTuple):
    value: Expression
    indirect: bool


class Interface:
    def __init__(self, lanes: int) -> None:
        self._lanes = lanes
        self._parameters: dict[str, _Table | _Constant] = {}

    @property
    def declarations(self) -> list[str]:
        return list(self._parameters)

    def add_constant(self, declaration: str, value: Expression, *, indirect: bool) -> None:
        self._parameters[declaration] = _Constant(value, indirect)

    def add_row(self, declaration: str, type: Type, data: bytes | None = None) -> int:
        """Add a row of inputs, or with no data one of outputs, and give its number."""
        table = self._parameters.setdefault(declaration, _Table(type, []))
        assert isinstance(table, _Table)
        size = layout(type).size * self._lanes
        table.rows.append(_UNWRITTEN * size if data is None else data[:size])
        return len(table.rows) - 1

    def launch(self) -> Launch:
        arguments: list[Block] = []
        buffers: list[Block] = []
        images: dict[Image, int] = {}
        samplers: dict[Sampler, int] = {}

        def pointer_to(offset: int, block: Block) -> Patch:
            buffers.append(block)
            return Patch(offset, "buffer", len(buffers) - 1)

        def patch(offset: int, hole: Descriptor | Address) -> Patch:
            if isinstance(hole, Address):
                target = hole.place
                initial = target.initial if isinstance(target, Variable) else None
                return pointer_to(offset, constant(initial or simplest(target.type)))
            if isinstance(resource := hole.resource, Image):
                return Patch(offset, "image", images.setdefault(resource, len(images)))
            return Patch(offset, "sampler", samplers.setdefault(resource, len(samplers)))

        def constant(value: Expression) -> Block:
            data, holes = encode(value)
            return Block(data, tuple(patch(offset, hole) for offset, hole in holes))

        for parameter in self._parameters.values():
            if isinstance(parameter, _Table):
                scalar = scalar_of(parameter.type)
                element = _FLOAT_ELEMENTS[scalar.bits] if scalar.is_float else "int"
                block = Block(b"".join(parameter.rows), element=element)
            else:
                block = constant(parameter.value)
            if isinstance(parameter, _Table) or parameter.indirect:
                block = Block(bytes(8), (pointer_to(0, block),))
            arguments.append(block)
        return Launch(
            ENTRY, self._lanes, tuple(arguments), tuple(buffers), tuple(images), tuple(samplers)
        )
