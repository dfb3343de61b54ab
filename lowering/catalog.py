"""What describes a builtin, and the AMDGPU image builtins with what each lowers to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from ..corpus.launch import Dimension
from .targets import target_of

PREFIX = "__builtin_amdgcn_image_"

Operation = Literal[
    "load", "load_mip", "store", "store_mip",
    "sample", "sample_l", "sample_lz", "sample_d", "gather4_lz",
]  # fmt: skip
Texel = Literal["v4f32", "v4f16", "f32"]
Role = Literal[
    "data", "dmask", "gradient", "coordinate", "layer", "face", "level",
    "texture", "sampler", "unorm", "texfailctrl", "cachepolicy", "operand", "immediate", "lanes",
]  # fmt: skip
IMMEDIATES: frozenset[Role] = frozenset({"dmask", "unorm", "texfailctrl", "cachepolicy"})

AXES: dict[Dimension, tuple[Role, ...]] = {
    "1d": ("coordinate",),
    "1darray": ("coordinate", "layer"),
    "2d": ("coordinate", "coordinate"),
    "2darray": ("coordinate", "coordinate", "layer"),
    "3d": ("coordinate", "coordinate", "coordinate"),
    "cube": ("coordinate", "coordinate", "face"),
}
TEXEL_TYPES: dict[Texel, str] = {"v4f32": "float4", "v4f16": "half4", "f32": "float"}

_OPERATIONS: dict[Operation, tuple[Dimension, ...]] = dict.fromkeys(get_args(Operation), (*AXES,))
_OPERATIONS["sample_d"] = tuple(dimension for dimension in AXES if dimension != "cube")
_OPERATIONS["gather4_lz"] = ("2d",)


class Parameter(NamedTuple):
    role: Role
    type: str
    """As HIP source spells it, given typedefs for float4, half4 and int4."""
    guard: str = ""
    """The name of what makes the operand safe."""
    values: Sequence[int] = ()
    """Those of an immediate, where they are the same on every target."""


@dataclass(frozen=True, kw_only=True)
class Prototype:
    """A builtin of any kind."""

    name: str = ""
    result: str = "void"
    parameters: tuple[Parameter, ...] = ()
    over: tuple[str, ...] = ()
    """The categories of scalar that a type-generic one takes."""
    convergent: bool = False
    """Whether the result depends on which other lanes make the call."""
    depth: Literal["code", "run"] = "run"
    """How far a call can be checked. Only one with one right answer, to the bit, can be run."""

    @cached_property
    def operands(self) -> tuple[Parameter, ...]:
        constant = {*IMMEDIATES, "immediate", "lanes"}
        return tuple(each for each in self.parameters if each.role not in constant)


@dataclass(frozen=True)
class Builtin(Prototype):
    operation: Operation
    dimension: Dimension
    texel: Texel

    def __post_init__(self) -> None:
        result = "void" if self.stores else TEXEL_TYPES[self.texel]
        vars(self).update(name=PREFIX + self.short_name, result=result)
        vars(self).update(parameters=self._parameters(), convergent=self.operation == "sample")

    @property
    def stores(self) -> bool:
        return self.operation.startswith("store")

    @property
    def samples(self) -> bool:
        return self.operation.startswith(("sample", "gather"))

    @property
    def width(self) -> int:
        return 1 if self.texel == "f32" else 4

    @cached_property
    def short_name(self) -> str:
        address = "f32" if self.samples else "i32"
        return f"{self.operation}_{self.dimension}_{self.texel}_{address}"

    def _parameters(self) -> tuple[Parameter, ...]:
        """In the order of the builtin, which is also that of the intrinsic."""
        axes = AXES[self.dimension]
        roles: list[Role] = ["data", "dmask"] if self.stores else ["dmask"]
        if self.operation == "sample_d":
            roles += ("gradient",) * (2 * axes.count("coordinate"))
        roles += axes
        if self.operation.endswith(("_mip", "_l")):
            roles.append("level")
        roles += ("texture", "sampler", "unorm") if self.samples else ("texture",)
        roles += ("texfailctrl", "cachepolicy")
        types = dict.fromkeys(IMMEDIATES, "int") | {"data": TEXEL_TYPES[self.texel]}
        types |= {"texture": "__amdgpu_texture_t", "sampler": "int4", "unorm": "bool"}
        address, guard = ("float", "finite") if self.samples else ("int", "")
        return tuple(Parameter(r, types.get(r, address), guard * (r not in types)) for r in roles)

    @cached_property
    def intrinsic(self) -> str:
        """The full name in LLVM IR, with its type suffixes."""
        gradients = ".f32" if self.operation == "sample_d" else ""
        operands = f"{gradients}.f32.v8i32.v4i32" if self.samples else ".i32.v8i32"
        operation = self.operation.replace("_", ".")
        return f"llvm.amdgcn.image.{operation}.{self.dimension}.{self.texel}{operands}"

    @cached_property
    def dmasks(self) -> tuple[int, ...]:
        """The masks that the language allows."""
        if self.operation == "gather4_lz":
            return (1, 2, 4, 8)
        return tuple(mask for mask in range(16) if self.stores or mask.bit_count() <= self.width)

    def available_on(self, target: str) -> bool:
        basic = not self.samples or self.operation == "sample"
        return {"all": True, "basic": basic, "none": False}[target_of(target).images]

    def texfailctrls(self, target: str) -> tuple[int, ...]:
        """The values that the back end can select. Sema checks no range."""
        if self.stores:
            return (0,)
        return (0, 2) if target_of(target).images == "basic" else (0, 1, 2, 3)


def cache_policies(target: str) -> tuple[int, ...]:
    """The values that the back end can select. Sema checks no range."""
    everywhere = (0, 1, 2, 4, 7, 16)
    return (*everywhere, 8, 31, 32, 128) if target_of(target).generation == "gfx12" else everywhere


BUILTINS: tuple[Builtin, ...] = tuple(
    Builtin(operation, dimension, texel)
    for operation, dimensions in _OPERATIONS.items()
    for dimension in dimensions
    for texel in TEXEL_TYPES
    if texel != "f32" or (dimension in ("2d", "2darray") and operation != "gather4_lz")
)
BY_INTRINSIC = {builtin.intrinsic: builtin for builtin in BUILTINS}
