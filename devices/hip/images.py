"""An image as the runtime's own array or mipmap, behind a texture or surface object."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np

from ...corpus.launch import Image, texel_bytes
from ..texture.descriptors import IMAGE_BYTES
from ..texture.texels import FORMATS
from .api import call, hip


class DeviceImage:
    """`releases` is given all that must be freed, even if a later step fails."""

    def __init__(self, image: Image, releases: ExitStack) -> None:
        self._image = image
        resource = hip.hipResourceDesc()
        channels, extent, flags = _channels(image), _extent(image), _flags(image)
        if image.levels == 1:
            array = call("hipMalloc3DArray", channels, extent, flags)
            releases.callback(call, "hipFreeArray", array)
            self._levels = [array]
            resource.resType = hip.hipResourceType.hipResourceTypeArray
            resource.res.array.array = array
        else:
            mipmap = call("hipMallocMipmappedArray", channels, extent, image.levels, flags)
            releases.callback(call, "hipFreeMipmappedArray", mipmap)
            self._levels = [
                call("hipGetMipmappedArrayLevel", mipmap, level) for level in range(image.levels)
            ]
            resource.resType = hip.hipResourceType.hipResourceTypeMipmappedArray
            resource.res.mipmap.mipmap = mipmap

        # A surface has no mip levels, and would show RGBA8 as integers. A texture object's
        # descriptor serves for stores just as well.
        if image.writable and image.levels == 1 and image.format != "rgba8":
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
        for copy in self._copies(texels, host="src", device="dst"):
            copy.kind = hip.hipMemcpyKind.hipMemcpyHostToDevice
            call("hipMemcpy3D", copy)

    def download(self) -> bytes:
        texels = np.zeros(len(self._image.texels), np.uint8)
        for copy in self._copies(texels, host="dst", device="src"):
            copy.kind = hip.hipMemcpyKind.hipMemcpyDeviceToHost
            call("hipMemcpy3D", copy)
        return texels.tobytes()

    def _copies(self, texels: Any, host: str, device: str) -> Iterator[Any]:
        image, start = self._image, 0
        for level, array in enumerate(self._levels):
            width, height, depth = image.level_size(level)
            pitch = width * texel_bytes(image.format)
            copy = hip.hipMemcpy3DParms(**{f"{device}Array": array})
            copy.extent.width, copy.extent.height, copy.extent.depth = width, height, depth
            rows = getattr(copy, f"{host}Ptr")
            rows.ptr = texels.ctypes.data + start
            rows.pitch, rows.xsize, rows.ysize = pitch, width, height
            start += pitch * height * depth
            if start > len(texels):
                raise ValueError("an image has fewer texels than its size says")
            yield copy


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
        | hip.hipArrayCubemap * (image.dimension == "cube")
        | hip.hipArraySurfaceLoadStore * image.writable
    )
