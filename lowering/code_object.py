"""An AMDGPU code object: its kernels, how each is launched, and the code and data behind them."""

import struct
from collections.abc import Iterable, Mapping
from functools import cached_property

import msgspec
from msgspec import Struct

from ..corpus.errors import LowerdiffError
from .disassembly import Listing, disassemble
from .elf import Elf
from .fingerprint import Fingerprints, UnknownReferenceError
from .targets import target_of

_METADATA_NOTE = 32
_DESCRIPTOR = struct.Struct("<16xq24xIIH6x")


def _dotted(field: str) -> str:
    return f".{field}"


class Argument(Struct, frozen=True, rename=_dotted):
    offset: int
    size: int
    value_kind: str
    """Such as "by_value", "global_buffer" or "hidden_block_count_x"."""
    address_space: str = ""


class FloatModes(Struct, frozen=True):
    """The mode that each wave starts in. The fields for f64 govern f16 too."""

    round_f32: int
    round_f64: int
    denormals_f32: int
    """0 flushes denormals to zero, and 3 keeps them."""
    denormals_f64: int
    dx10_clamp: bool
    ieee: bool


class Kernel(Struct, frozen=True):
    name: str
    arguments: tuple[Argument, ...]
    """One for each parameter in the source. An empty struct has a size of zero."""
    hidden_arguments: tuple[Argument, ...]
    kernarg_size: int
    float_modes: FloatModes
    wave_size: int
    max_lanes: int
    """The most work-items that a workgroup may have."""
    shared_size: int
    private_size: int
    dynamic_stack: bool
    entry: int
    """The address of the first instruction."""
    descriptor: int
    """The address of the kernel descriptor."""
    system_registers: int
    """COMPUTE_PGM_RSRC2: which IDs a wave is given, and after how many user registers."""
    user_registers: int
    """KERNEL_CODE_PROPERTIES: which pointers a wave is given."""


class _KernelNote(Struct, rename=_dotted):
    name: str
    symbol: str
    kernarg_segment_size: int
    group_segment_fixed_size: int
    private_segment_fixed_size: int
    max_flat_workgroup_size: int
    wavefront_size: int
    uses_dynamic_stack: bool = False
    args: tuple[Argument, ...] = ()


class _Metadata(Struct, rename={"kernels": "amdhsa.kernels"}):
    kernels: list[_KernelNote] = []


class CodeObject:
    """Addresses count from the start of the loaded image."""

    def __init__(self, image: bytes, target: str, objdump: str) -> None:
        self.image, self.target, self._objdump = image, target, objdump
        self._expected: frozenset[str] = frozenset()
        self._listings: dict[frozenset[str], Listing] = {}
        try:
            self._elf = Elf(image)
            self.data = self._elf.sections(executable=False)
            self.relocations = self._elf.relocations()
            self._symbols = self._elf.symbols()
            notes = msgspec.msgpack.decode(self._elf.note(_METADATA_NOTE), type=_Metadata).kernels
            addresses = {symbol.name: symbol.address for symbol in self._symbols}
            self.kernels: Mapping[str, Kernel] = {
                note.name: self._kernel(note, addresses[note.symbol]) for note in notes
            }
        except (ValueError, LookupError, StopIteration, struct.error, msgspec.DecodeError) as error:
            raise LowerdiffError(f"cannot read the code object: {error}") from error

    def expect(self, names: Iterable[str]) -> None:
        """Say which kernels will be run, so that no others need be disassembled."""
        self._expected = frozenset(names)

    def listing(self, name: str) -> Listing:
        """A listing that has the kernel and all that it calls."""
        wanted = self._expected if name in self._expected else frozenset(self.kernels)
        if wanted not in self._listings:
            image = self._image_of([self.kernels[each].entry for each in wanted])
            self._listings[wanted] = disassemble(image, self.target, self._objdump)
        return self._listings[wanted]

    def _image_of(self, entries: list[int]) -> bytes:
        """The file with zeros for all other code and for padding, which llvm-objdump skips."""
        try:
            functions = self._fingerprints.functions(entries)
        except UnknownReferenceError:
            return self.image
        return self._elf.with_code_only_at(functions)

    def fingerprint(self, name: str) -> bytes:
        """Equal for two kernels only if their descriptors, code, callees and data are."""
        kernel = self.kernels[name]
        # The launcher lays out the explicit arguments, so what the metadata says of them is moot.
        unplaced = msgspec.structs.replace(kernel, name="", arguments=(), entry=0, descriptor=0)
        return self._fingerprints.of(kernel.entry, msgspec.msgpack.encode(unplaced))

    def may_use_variables(self, name: str) -> bool:
        """Whether one run of the kernel could leave something in the loaded image for the next."""
        # Every file has a marker, which no code uses. Only the loader writes the other two.
        marker = sum(each.size for each in self._symbols if each.name.startswith("__hip_cuid_"))
        variables = sum(
            len(each.data)
            for each in self.data
            if each.writable and each.name not in (".got", ".data.rel.ro")
        )
        return variables > marker and self._fingerprints.names_data(self.kernels[name].entry)

    @cached_property
    def _fingerprints(self) -> Fingerprints:
        return Fingerprints(
            self.target,
            code=self._elf.sections(executable=True),
            data=self.data,
            symbols=self._symbols,
            relocations=self.relocations,
        )

    def _kernel(self, note: _KernelNote, address: int) -> Kernel:
        section = next(each for each in self.data if 0 <= address - each.address < len(each.data))
        distance, modes, system, user = _DESCRIPTOR.unpack_from(
            section.data, address - section.address
        )
        # gfx12 gave the bits of these two modes other meanings.
        old = target_of(self.target).generation != "gfx12"
        return Kernel(
            name=note.name,
            arguments=tuple(each for each in note.args if not _is_hidden(each)),
            hidden_arguments=tuple(filter(_is_hidden, note.args)),
            kernarg_size=note.kernarg_segment_size,
            float_modes=FloatModes(
                round_f32=modes >> 12 & 3,
                round_f64=modes >> 14 & 3,
                denormals_f32=modes >> 16 & 3,
                denormals_f64=modes >> 18 & 3,
                dx10_clamp=old and bool(modes >> 21 & 1),
                ieee=old and bool(modes >> 23 & 1),
            ),
            wave_size=note.wavefront_size,
            max_lanes=note.max_flat_workgroup_size,
            shared_size=note.group_segment_fixed_size,
            private_size=note.private_segment_fixed_size,
            dynamic_stack=note.uses_dynamic_stack,
            entry=address + distance,
            descriptor=address,
            system_registers=system,
            user_registers=user,
        )


def _is_hidden(argument: Argument) -> bool:
    return argument.value_kind.startswith("hidden_")
