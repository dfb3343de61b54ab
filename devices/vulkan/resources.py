"""The buffers, images and samplers of one launch, as Vulkan objects."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from ...corpus.launch import Image, Launch, Outputs, Sampler, texel_bytes
from ...lowering.spirv.binary import Resource
from .api import vk

_FORMATS = {
    "rgba32f": vk.VK_FORMAT_R32G32B32A32_SFLOAT,
    "rgba16f": vk.VK_FORMAT_R16G16B16A16_SFLOAT,
    "rgba8": vk.VK_FORMAT_R8G8B8A8_UNORM,
    "r32f": vk.VK_FORMAT_R32_SFLOAT,
}
_SHAPES = {
    "1d": (vk.VK_IMAGE_TYPE_1D, vk.VK_IMAGE_VIEW_TYPE_1D),
    "1darray": (vk.VK_IMAGE_TYPE_1D, vk.VK_IMAGE_VIEW_TYPE_1D_ARRAY),
    "2d": (vk.VK_IMAGE_TYPE_2D, vk.VK_IMAGE_VIEW_TYPE_2D),
    "2darray": (vk.VK_IMAGE_TYPE_2D, vk.VK_IMAGE_VIEW_TYPE_2D_ARRAY),
    "3d": (vk.VK_IMAGE_TYPE_3D, vk.VK_IMAGE_VIEW_TYPE_3D),
    "cube": (vk.VK_IMAGE_TYPE_2D, vk.VK_IMAGE_VIEW_TYPE_CUBE),
}
_ADDRESS_MODES = {
    "repeat": vk.VK_SAMPLER_ADDRESS_MODE_REPEAT,
    "mirror": vk.VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
    "edge": vk.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
    "mirror-once": vk.VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE,
    "border": vk.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
}
_BORDERS = {
    "transparent": vk.VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK,
    "black": vk.VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK,
    "white": vk.VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE,
}
_FILTERS = {"point": vk.VK_FILTER_NEAREST, "linear": vk.VK_FILTER_LINEAR}
_BUFFER_USES = (
    vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
    | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
    | vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT
    | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
)
_MAPPABLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
_COLOUR = vk.VK_IMAGE_ASPECT_COLOR_BIT
_GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL
_ANY_ACCESS = (
    vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT | vk.VK_ACCESS_HOST_READ_BIT
)


class Bound(NamedTuple):
    """A descriptor's type, and the one of its two descriptions that goes with that type."""

    type: int
    buffer: Any = None
    image: Any = None


class _Buffer(NamedTuple):
    handle: Any
    mapped: Any


class _Image(NamedTuple):
    source: Image
    handle: Any
    view: Any
    staging: _Buffer


class Resources:
    """Records the uploads as it is made. `cleanup` destroys all that it creates."""

    def __init__(
        self, physical: Any, device: Any, commands: Any, cleanup: ExitStack, launch: Launch
    ) -> None:
        self.device, self.commands, self.cleanup = device, commands, cleanup
        self._memory = vk.vkGetPhysicalDeviceMemoryProperties(physical)
        self._buffers = [self._buffer(block.data) for block in launch.buffers]
        self._images = [self._image(image) for image in launch.images]
        self._samplers = [self._sampler(sampler) for sampler in launch.samplers]

    def create(self, kind: str, **fields: Any) -> Any:
        request = getattr(vk, f"Vk{kind}CreateInfo")(**fields)
        handle = getattr(vk, f"vkCreate{kind}")(self.device, request, None)
        self.cleanup.callback(getattr(vk, f"vkDestroy{kind}"), self.device, handle, None)
        return handle

    def descriptors(self, wanted: Sequence[Resource]) -> Iterator[Bound]:
        """Each resource takes the launch's next of its kind, and a combined one takes two."""
        buffers, images, samplers = iter(self._buffers), iter(self._images), iter(self._samplers)
        for resource in wanted:
            if resource.kind in ("buffer", "uniform"):
                buffer = next(buffers)
                whole = vk.VkDescriptorBufferInfo(buffer=buffer.handle, range=len(buffer.mapped))
                kind = "UNIFORM_BUFFER" if resource.kind == "uniform" else "STORAGE_BUFFER"
                yield Bound(getattr(vk, f"VK_DESCRIPTOR_TYPE_{kind}"), buffer=whole)
                continue
            image = None if resource.kind == "sampler" else next(images)
            sampler = None if resource.kind == "image" else next(samplers)
            if image is None:
                kind = "SAMPLER"
            elif sampler is not None:
                kind = "COMBINED_IMAGE_SAMPLER"
            else:
                kind = "STORAGE_IMAGE" if image.source.writable else "SAMPLED_IMAGE"
            described = vk.VkDescriptorImageInfo(
                sampler=sampler, imageView=image and image.view, imageLayout=_GENERAL
            )
            yield Bound(getattr(vk, f"VK_DESCRIPTOR_TYPE_{kind}"), image=described)

    def barrier(self, images: Sequence[Any] = ()) -> None:
        stages = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | vk.VK_PIPELINE_STAGE_HOST_BIT
        memory = vk.VkMemoryBarrier(srcAccessMask=_ANY_ACCESS, dstAccessMask=_ANY_ACCESS)
        vk.vkCmdPipelineBarrier(
            self.commands, stages, stages, 0, 1, [memory], 0, None, len(images), images or None
        )

    def copy_back(self) -> None:
        for image in self._images:
            if image.source.writable:
                regions = list(_regions(image.source))
                vk.vkCmdCopyImageToBuffer(
                    self.commands,
                    image.handle,
                    _GENERAL,
                    image.staging.handle,
                    len(regions),
                    regions,
                )
        self.barrier()

    def outputs(self) -> Outputs:
        return Outputs(
            "ok",
            buffers=tuple(buffer.mapped[:] for buffer in self._buffers),
            images=tuple(
                image.staging.mapped[:] if image.source.writable else b"" for image in self._images
            ),
        )

    def _allocate(self, needs: Any, properties: int) -> Any:
        index = next(
            index
            for index in range(self._memory.memoryTypeCount)
            if needs.memoryTypeBits >> index & 1
            and self._memory.memoryTypes[index].propertyFlags & properties == properties
        )
        request = vk.VkMemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=index)
        memory = vk.vkAllocateMemory(self.device, request, None)
        self.cleanup.callback(vk.vkFreeMemory, self.device, memory, None)
        return memory

    def _buffer(self, data: bytes) -> _Buffer:
        handle = self.create("Buffer", size=len(data), usage=_BUFFER_USES)
        memory = self._allocate(vk.vkGetBufferMemoryRequirements(self.device, handle), _MAPPABLE)
        vk.vkBindBufferMemory(self.device, handle, memory, 0)
        mapped = vk.vkMapMemory(self.device, memory, 0, len(data), 0)
        mapped[:] = data
        return _Buffer(handle, mapped)

    def _image(self, image: Image) -> _Image:
        shape, view_shape = _SHAPES[image.dimension]
        format_ = _FORMATS[image.format]
        slices, layers = _slices_and_layers(image, image.depth)
        use = vk.VK_IMAGE_USAGE_STORAGE_BIT if image.writable else vk.VK_IMAGE_USAGE_SAMPLED_BIT
        handle = self.create(
            "Image",
            flags=vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT if image.dimension == "cube" else 0,
            imageType=shape,
            format=format_,
            extent=vk.VkExtent3D(image.width, image.height, slices),
            mipLevels=image.levels,
            arrayLayers=layers,
            samples=vk.VK_SAMPLE_COUNT_1_BIT,
            usage=use | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        )
        memory = self._allocate(vk.vkGetImageMemoryRequirements(self.device, handle), 0)
        vk.vkBindImageMemory(self.device, handle, memory, 0)
        whole = vk.VkImageSubresourceRange(_COLOUR, 0, image.levels, 0, layers)
        view = self.create(
            "ImageView", image=handle, viewType=view_shape, format=format_, subresourceRange=whole
        )
        transition = vk.VkImageMemoryBarrier(
            dstAccessMask=vk.VK_ACCESS_TRANSFER_WRITE_BIT,
            newLayout=_GENERAL,
            image=handle,
            subresourceRange=whole,
        )
        self.barrier([transition])
        staging = self._buffer(image.texels)
        regions = list(_regions(image))
        vk.vkCmdCopyBufferToImage(
            self.commands, staging.handle, handle, _GENERAL, len(regions), regions
        )
        return _Image(image, handle, view, staging)

    def _sampler(self, sampler: Sampler) -> Any:
        u, v, w = (_ADDRESS_MODES[mode] for mode in sampler.address)
        # Vulkan's own recipe for no mipmapping: a level that rounds to 0, yet can still minify.
        top = vk.VK_LOD_CLAMP_NONE if sampler.mip else 0.25
        return self.create(
            "Sampler",
            magFilter=_FILTERS[sampler.magnify],
            minFilter=_FILTERS[sampler.minify],
            mipmapMode=vk.VK_SAMPLER_MIPMAP_MODE_LINEAR if sampler.mip == "linear" else 0,
            addressModeU=u,
            addressModeV=v,
            addressModeW=w,
            maxLod=0 if sampler.unnormalised else top,
            borderColor=_BORDERS[sampler.border],
            unnormalizedCoordinates=sampler.unnormalised,
        )


def _slices_and_layers(image: Image, depth: int) -> tuple[int, int]:
    return (depth, 1) if image.dimension == "3d" else (1, depth)


def _regions(image: Image) -> Iterator[Any]:
    for level in range(image.levels):
        width, height, depth = image.level_size(level)
        slices, layers = _slices_and_layers(image, depth)
        yield vk.VkBufferImageCopy(
            bufferOffset=image.texels_before(level) * texel_bytes(image.format),
            imageSubresource=vk.VkImageSubresourceLayers(_COLOUR, level, 0, layers),
            imageExtent=vk.VkExtent3D(width, height, slices),
        )
