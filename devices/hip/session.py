"""The GPU's side of a run. A session lives in a worker process, since a GPU fault may kill it.

A launch's allocations stay *resident* until a different launch comes, so that both binaries of a
pair get the very same addresses and descriptors. Code objects stay loaded for their batch.
"""

import atexit
import ctypes
from contextlib import ExitStack

from ...corpus.launch import Launch, Outputs
from ...lowering.code_object import Kernel
from ..bindings import Bindings
from ..texture.descriptors import encode_sampler, generation_of
from .api import call, hip
from .images import ArrayImage, LinearImage, allocate, download, upload
from .linear import is_linear
from .records import Card

# The default of 1 KiB is too little for the calls of an unoptimised kernel.
_STACK_BYTES = 16 << 10
_BUS_NAME_BYTES = 64
# Enough for each path of a batch.
_KEPT_MODULES = 8
_ABI_VERSION_AT, _VERSION_5, _VERSION_6 = 8, b"\3", b"\4"
_FIRST_WITH_VERSION_6 = (6, 3)


def as_version_5(code: bytes) -> bytes:
    """Code object version 6 adds only generic targets, so for any other it is 5 by a new name."""
    head, rest = code[:_ABI_VERSION_AT], code[_ABI_VERSION_AT:]
    return head + _VERSION_5 + rest[1:] if rest.startswith(_VERSION_6) else code


class _Resident:
    def __init__(self, target: str, launch: Launch, releases: ExitStack) -> None:
        self.launch = launch
        self._users: set[bytes] = set()
        addresses = [allocate(len(block.data), releases) for block in launch.buffers]
        self._images = [
            LinearImage(target, image, releases)
            if is_linear(image)
            else ArrayImage(image, releases)
            for image in launch.images
        ]
        # A sampler holds no address, and the runtime's own cannot express most of ours.
        samplers = [encode_sampler(generation_of(target), each) for each in launch.samplers]
        self.bindings = Bindings(addresses, [each.descriptor for each in self._images], samplers)

    def upload(self, code: bytes) -> None:
        for address, block in zip(self.bindings.addresses, self.launch.buffers, strict=True):
            upload(address, self.bindings.fill(block))
        # A repeat confirms a mismatch, so it must not see what wrong code did to a read-only image.
        afresh = not self._users or code in self._users
        self._users.add(code)
        for held, image in zip(self._images, self.launch.images, strict=True):
            if afresh or image.writable:
                held.upload()

    def download(self) -> Outputs:
        buffers = tuple(
            self.bindings.restore(block, download(address, len(block.data)))
            for address, block in zip(self.bindings.addresses, self.launch.buffers, strict=True)
        )
        images = tuple(
            held.download() if image.writable else b""
            for held, image in zip(self._images, self.launch.images, strict=True)
        )
        return Outputs("ok", buffers=buffers, images=images)


class _Modules:
    """The code objects that were used last."""

    def __init__(self) -> None:
        self._loaded: dict[bytes, object] = {}
        self._changed: set[bytes] = set()

    def get(self, code: bytes, uses_variables: bool) -> object:
        # Only loading anew gives the `__device__` variables their initial values.
        if uses_variables and code in self._changed:
            self._unload(code)
        if code in self._loaded:
            self._loaded[code] = self._loaded.pop(code)
        else:
            if len(self._loaded) == _KEPT_MODULES:
                self._unload(next(iter(self._loaded)))
            self._loaded[code] = call("hipModuleLoadData", code)
        if uses_variables:
            self._changed.add(code)
        return self._loaded[code]

    def close(self) -> None:
        for code in [*self._loaded]:
            self._unload(code)

    def _unload(self, code: bytes) -> None:
        self._changed.discard(code)
        call("hipModuleUnload", self._loaded.pop(code))


class Session:
    """Its methods raise HipError."""

    def __init__(self) -> None:
        self._card: Card | None = None
        self._resident: _Resident | None = None
        self._releases = ExitStack()
        self._modules = _Modules()
        self._function: object = None
        atexit.register(self._releases.close)
        atexit.register(self._modules.close)

    def cards(self) -> list[Card]:
        return [_describe(index) for index in range(call("hipGetDeviceCount"))]

    def select(self, card: Card) -> None:
        if card != self._card:
            call("hipSetDevice", card.index)
            call("hipDeviceSetLimit", hip.hipLimit_t.hipLimitStackSize, _STACK_BYTES)
            self._card = card

    def prepare(self, code: bytes, launch: Launch, uses_variables: bool) -> None:
        """All that comes before the kernel starts."""
        assert self._card
        if self._resident is None or self._resident.launch != launch:
            self._resident = None
            self._releases.close()
            self._resident = _Resident(self._card.target, launch, self._releases)
        self._resident.upload(code)
        if self._card.runtime < _FIRST_WITH_VERSION_6:
            code = as_version_5(code)
        module = self._modules.get(code, uses_variables)
        self._function = call("hipModuleGetFunction", module, launch.kernel.encode())

    def run(self, layout: Kernel) -> Outputs:
        assert self._resident
        launch = self._resident.launch
        # hip-python aligns each value to 8 bytes at most, so it is given whole words to pass on.
        packed = self._resident.bindings.pack(launch, layout)
        words = memoryview(packed.ljust(-(-layout.kernarg_size // 8) * 8, b"\0")).cast("Q")
        grid = (launch.groups, 1, 1, launch.lanes, 1, 1)
        extra = tuple(map(ctypes.c_uint64, words)) if layout.arguments else None
        call("hipModuleLaunchKernel", self._function, *grid, 0, None, None, extra)
        self.synchronise()
        return self._resident.download()

    def synchronise(self) -> None:
        call("hipDeviceSynchronize")


def _describe(index: int) -> Card:
    properties = call("hipGetDeviceProperties", index)
    images = hip.hipDeviceAttribute_t.hipDeviceAttributeImageSupport
    return Card(
        index=index,
        name=properties.name,
        target=properties.gcnArchName.partition(":")[0],
        bus=str(call("hipDeviceGetPCIBusId", _BUS_NAME_BYTES, index)),
        has_images=bool(call("hipDeviceGetAttribute", images, index)),
        runtime=divmod(call("hipRuntimeGetVersion") // 100_000, 100),
    )
