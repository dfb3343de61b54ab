"""An image on the GPU: the runtime's own array, or else plain memory."""

from contextlib import ExitStack
from typing import Any

import numpy as np

from ...corpus.launch import Image, texel_bytes
from ..texture.descriptors import IMAGE_BYTES, encode_image, generation_of
from ..texture.texels import FORMATS
from .api import call, hip
from .linear import layout_of


class LinearImage:
    def __init__(self, target: str, image: Image, releases: ExitStack) -> None:
        self._image, self._layout = image, layout_of(target, image)
        # The runtime aligns it to 256 bytes, as a descriptor needs.
        self._address = allocate(self._layout.size, releases)
        self.descriptor = encode_image(generation_of(target), image, self._address)

    def upload(self) -> None:
        upload(self._address, self._layout.spread(self._image.texels))

    def download(self) -> bytes:
        return self._layout.gather(download(self._address, self._layout.size))


class ArrayImage:
    """`releases` is given all that must be freed, even if a later step fails."""

    def __init__(self, image: Image, releases: ExitStack) -> None:
        self._image = image
        self._array = call("hipMalloc3DArray", _channels(image), _extent(image), _flags(image))
        releases.callback(call, "hipFreeArray", self._array)
        resource = hip.hipResourceDesc()
        resource.resType = hip.hipResourceType.hipResourceTypeArray
        resource.res.array.array = self._array

        # A surface would show RGBA8 as integers. A texture's descriptor serves for stores too.
        if image.writable and image.format != "rgba8":
            handle = call("hipCreateSurfaceObject", resource)
            releases.callback(call, "hipDestroySurfaceObject", handle)
        else:
            reading = hip.hipTextureDesc(normalizedCoords=1)
            if image.format == "rgba8":
                reading.readMode = hip.hipTextureReadMode.hipReadModeNormalizedFloat
            handle = call("hipCreateTextureObject", resource, reading, None)
            releases.callback(call, "hipDestroyTextureObject", handle)
        self.descriptor = download(int(handle), IMAGE_BYTES)

    def upload(self) -> None:
        texels = np.frombuffer(self._image.texels, np.uint8)
        self._copy(texels, "src", "dst", hip.hipMemcpyKind.hipMemcpyHostToDevice)

    def download(self) -> bytes:
        texels = np.zeros(len(self._image.texels), np.uint8)
        self._copy(texels, "dst", "src", hip.hipMemcpyKind.hipMemcpyDeviceToHost)
        return texels.tobytes()

    def _copy(self, texels: Any, host: str, device: str, kind: object) -> None:
        width, height, depth = self._image.level_size(0)
        copy = hip.hipMemcpy3DParms(**{f"{device}Array": self._array})
        copy.extent.width, copy.extent.height, copy.extent.depth = width, height, depth
        copy.kind = kind
        rows = getattr(copy, f"{host}Ptr")
        rows.ptr = texels.ctypes.data
        rows.pitch, rows.xsize, rows.ysize = width * texel_bytes(self._image.format), width, height
        call("hipMemcpy3D", copy)


def allocate(size: int, releases: ExitStack) -> int:
    address = int(call("hipMalloc", size or 1))
    releases.callback(call, "hipFree", address)
    return address


def upload(address: int, data: bytes) -> None:
    if data:
        call("hipMemcpy", address, data, len(data), hip.hipMemcpyKind.hipMemcpyHostToDevice)


def download(address: int, size: int) -> bytes:
    data = bytearray(size)
    if size:
        call("hipMemcpy", data, address, size, hip.hipMemcpyKind.hipMemcpyDeviceToHost)
    return bytes(data)


def _channels(image: Image) -> Any:
    channel, count = FORMATS[image.format]
    kinds = hip.hipChannelFormatKind
    kind = (
        kinds.hipChannelFormatKindFloat
        if channel.kind == "f"
        else kinds.hipChannelFormatKindUnsigned
    )
    return hip.hipChannelFormatDesc(f=kind, **dict.fromkeys("xyzw"[:count], 8 * channel.itemsize))


def _extent(image: Image) -> Any:
    """The runtime tells an array's dimension by which extents are zero."""
    return hip.hipExtent(
        width=image.width,
        height=0 if image.dimension in ("1d", "1darray") else image.height,
        depth=0 if image.dimension in ("1d", "2d") else image.depth,
    )


def _flags(image: Image) -> int:
    return (
        hip.hipArrayLayered * image.dimension.endswith("array")
        | hip.hipArraySurfaceLoadStore * image.writable
    )
