"""The stand-in's calls. Their checks follow hip_memory, hip_texture, hip_surface and hip_module
in ROCm's CLR, and a call that breaks one is also written to the journal as `misuse`.
"""

import ctypes
import fcntl
import io
import itertools
import json
import math
import os
import re
import struct
import time
import traceback
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace
from rocm.bindings import hip

from lowerdiff.corpus.launch import Block, Image, Launch, Patch, level_size, texel_bytes
from lowerdiff.devices.emulator import Emulator
from lowerdiff.devices.texture.descriptors import decode_image, encode_image, generation_of
from lowerdiff.lowering.code_object import CodeObject

FOLDER = Path(os.environ["ROCM_PATH"])
PLAN = json.loads((FOLDER / "plan.json").read_text())

TO_DEVICE, TO_HOST = 1, 2
LAYERED, SURFACE, CUBEMAP, GATHER = 1, 2, 4, 8
UNSIGNED, FLOAT = 1, 2
FORMATS = {
    (32, 32, 32, 32, FLOAT): "rgba32f",
    (16, 16, 16, 16, FLOAT): "rgba16f",
    (8, 8, 8, 8, UNSIGNED): "rgba8",
    (32, 0, 0, 0, FLOAT): "r32f",
}
MAX_EXTENT, MAX_LAYERS, MAX_STACK = 16384, 8192, (128 << 10) - 16
ARCH_NAME_OFFSET = 1160


class Refused(Exception):
    """With the name of a status."""


def require(condition, complaint):
    if not condition:
        note("misuse", complaint)
        raise Refused("hipErrorInvalidValue")


def note(event, detail=""):
    with (FOLDER / "journal").open("a") as journal:
        journal.write(f"{os.getpid()} {event} {detail}\n")


def read(address, layout):
    require(address, "a null pointer")
    return struct.unpack(layout, ctypes.string_at(address, struct.calcsize(layout)))


def write(address, data):
    require(address, "a null pointer")
    ctypes.memmove(address, bytes(data), len(data))


def give(address, number, layout="<Q"):
    write(address, struct.pack(layout, number))


@dataclass
class Array:
    shape: Image
    flags: int
    texels: bytes


def untiled_rows(view, generation):
    """The place of each row of an image in plain memory, as addrlib's linear mode has it."""
    texel, (width, height, depth) = texel_bytes(view.format), view.size

    def pitch(level, padding=PLAN["padding"]):
        return math.ceil(math.ceil(width / 2**level) * texel / padding) * padding

    rooms = [pitch(level) * math.ceil(height / 2**level) for level in view.levels]
    for level in view.levels:
        columns, rows, slices = level_size(view.dimension, view.size, level)
        step = pitch(level, 128) if generation == "gfx12" else pitch(level)
        for z, y in itertools.product(range(min(slices, depth)), range(rows)):
            start = z * sum(rooms) + sum(rooms[level + 1 :]) + y * step
            yield slice(start, start + columns * texel)


class AnyTarget(Emulator):
    """It knows enough of other targets' instructions for the samples."""

    def refusal(self, target, launch):
        return None


class Runtime:
    def __init__(self):
        self.device = 0
        self.held = {}
        # No address is used twice, so a stale one never works by luck.
        self.handles = itertools.count(0x7F5A_0000_0000, 1 << 24)
        self.fault_pending = self.poisoned = self.checking = False

    def allocate(self, out, kind, value, counted=True):
        handle = next(self.handles)
        self.held[handle] = (kind, value)
        give(out, handle)
        if counted:
            note("allocated", kind)

    def find(self, handle, *kinds):
        require(self.held.get(handle, [None])[0] in kinds, f"no live {kinds[0]} there")
        return self.held[handle][1]

    def free(self, handle, kind):
        value = self.find(handle, kind)
        users = [each for name, each in self.held.values() if name in ("texture", "surface")]
        require(all(user is not value for user, _ in users), "an array is freed before its object")
        del self.held[handle]
        note("freed", kind)

    def all(self, *kinds):
        return {handle: value for handle, (kind, value) in self.held.items() if kind in kinds}

    def target(self, device):
        require(device < len(PLAN["gpus"]), "no such device")
        return PLAN["gpus"][device]

    def hipRuntimeGetVersion(self, version):
        major, minor = PLAN["rocm"]
        give(version, major * 10_000_000 + minor * 100_000 + 41134, "<i")

    def hipGetDeviceCount(self, count):
        if not PLAN["gpus"]:
            raise Refused("hipErrorNoDevice")
        give(count, len(PLAN["gpus"]), "<i")

    def hipGetDevicePropertiesR0600(self, properties, device):
        write(properties, b"Stand-in GPU\0")
        write(properties + ARCH_NAME_OFFSET, f"{self.target(device)}:xnack-\0".encode())

    def hipDeviceGetAttribute(self, value, attribute, device):
        require(attribute == hip.hipDeviceAttribute_t.hipDeviceAttributeImageSupport, "attribute")
        give(value, self.target(device) != "gfx942", "<i")

    def hipDeviceGetPCIBusId(self, text, length, device):
        require(length >= 13, "no room for a bus")
        write(text, f"ffff:{device:02x}:00.0\0".encode())

    def hipSetDevice(self, device):
        self.target(device)
        self.device = device

    def hipDeviceSetLimit(self, limit, value):
        require(limit == hip.hipLimit_t.hipLimitStackSize and value <= MAX_STACK, "a limit")

    def hipMalloc(self, pointer, size):
        require(size, "an empty allocation has no address")
        self.allocate(pointer, "buffer", bytearray(b"\xcd" * size))

    def hipFree(self, pointer):
        self.free(pointer, "buffer")

    def hipMemcpy(self, to, source, size, kind):
        require(kind in (TO_DEVICE, TO_HOST), "the direction of a copy")
        if kind == TO_DEVICE:
            buffer = self.find(to, "buffer")
            require(size <= len(buffer), "a copy past a buffer")
            buffer[:size] = ctypes.string_at(source, size)
        else:
            value = self.find(source, "buffer", "texture", "surface")
            data = value if isinstance(value, bytearray) else value[1]
            require(size <= len(data), "a copy past a buffer")
            write(to, data[:size])

    def array(self, channels, width, height, depth, flags):
        if flags & CUBEMAP:
            raise Refused("hipErrorInvalidValue")
        require(not flags & ~(LAYERED | SURFACE | GATHER), "the flags of an array")
        require(read(channels, "<5i") in FORMATS, "a channel format")
        require(0 < width <= MAX_EXTENT and height <= MAX_EXTENT and depth <= MAX_LAYERS, "a size")
        if flags & LAYERED:
            require(depth, "a layered array without layers")
            dimension = "2darray" if height else "1darray"
        else:
            require(height or not depth, "a depth without a height")
            dimension = "3d" if depth else "2d" if height else "1d"
        format = FORMATS[read(channels, "<5i")]
        shape = Image(dimension, format, width, height or 1, depth or 1, 1, b"")
        return Array(shape, flags, b"\xcd" * shape.byte_size)

    def hipMalloc3DArray(self, out, channels, width, height, depth, flags):
        self.allocate(out, "array", self.array(channels, width, height, depth, flags))

    def hipMallocMipmappedArray(self, *_):
        raise Refused("hipErrorNotSupported")

    def hipFreeArray(self, array):
        self.free(array, "array")

    def hipMemcpy3D(self, parameters):
        *words, kind = read(parameters, "<19Qi")
        source, target, extent = words[:8], words[8:16], tuple(words[16:])
        require(kind in (TO_DEVICE, TO_HOST), "the direction of a copy")
        host, device = (source, target) if kind == TO_DEVICE else (target, source)
        require(not any(host[:4]) and not any(device[1:]), "both an array and a pointer")
        array = self.find(device[0], "array")
        require(extent == array.shape.level_size(0), "an extent, which counts texels")
        pointer, pitch, _, rows = host[4:]
        require(pitch == extent[0] * texel_bytes(array.shape.format), "a pitch, which counts bytes")
        require(rows == extent[1], "the rows of a slice")
        note("copied", "up" if kind == TO_DEVICE else "down")
        if kind == TO_DEVICE:
            array.texels = ctypes.string_at(pointer, len(array.texels))
        else:
            write(pointer, array.texels)

    def describe(self, out, kind, array):
        generation = generation_of(self.target(self.device))
        descriptor = encode_image(generation, array.shape, next(self.handles))
        self.allocate(out, kind, (array, descriptor))

    def hipCreateTextureObject(self, out, resource, reading, view):
        kind, handle = read(resource, "<i4xQ")
        require(kind == 0 and not view, "the kind of a resource")
        array = self.find(handle, "array")
        as_floats, anisotropy, bias = read(reading, "<16xi24xI4xf")
        require(not anisotropy and not bias, "anisotropy or a bias")
        require(as_floats or array.shape.format != "rgba8", "RGBA8 would be read as integers")
        self.describe(out, "texture", array)

    def hipCreateSurfaceObject(self, out, resource):
        kind, handle = read(resource, "<i4xQ")
        require(kind == 0, "a surface needs a plain array")
        array = self.find(handle, "array")
        require(array.flags & SURFACE, "a surface needs hipArraySurfaceLoadStore")
        require(array.shape.format != "rgba8", "RGBA8 would be stored as integers")
        self.describe(out, "surface", array)

    def hipDestroyTextureObject(self, handle):
        self.free(handle, "texture")

    def hipDestroySurfaceObject(self, handle):
        self.free(handle, "surface")

    def hipModuleLoadData(self, out, image):
        magic, sections_at, section_bytes, sections = read(image, "<4s36xQ10xHH")
        require(magic == b"\x7fELF", "not a code object")
        data = ctypes.string_at(image, sections_at + section_bytes * sections)
        newest = 6 if PLAN["rocm"] >= [6, 3] else 5
        if self.target(self.device).encode() not in data or data[8] + 2 > newest:
            raise Refused("hipErrorNoBinaryForGpu")
        self.allocate(out, "module", load(data, self.target(self.device)))

    def hipModuleUnload(self, module):
        self.free(module, "module")

    def hipModuleGetFunction(self, out, module, name):
        name = ctypes.string_at(name).decode()
        require(name in self.find(module, "module").kernels, "no such kernel")
        self.checking = name.startswith("read_back_")
        self.allocate(out, "function", (module, name), counted=False)

    def hipModuleLaunchKernel(self, function, *rest):
        groups, grid_y, grid_z, lanes, block_y, block_z, shared, stream, parameters, extra = rest
        module, name = self.find(function, "function")
        code = self.find(module, "module")
        kernel = code.kernels[name]
        require(groups and lanes and {grid_y, grid_z, block_y, block_z} == {1}, "a grid")
        require(not (shared or stream or parameters), "an argument that is not modelled")
        if lanes > kernel.max_lanes:
            raise Refused("hipErrorLaunchFailure")
        hidden = {each.value_kind for each in kernel.hidden_arguments}
        if "hidden_hostcall_buffer" in hidden and not PLAN["atomics"]:
            raise Refused("hipErrorIllegalState")
        packed = b""
        if kernel.arguments:
            first, data, second, size, end = read(extra, "<5Q")
            require((first, second, end) == (1, 2, hip.HIP_LAUNCH_PARAM_END), "the form of `extra`")
            packed = ctypes.string_at(data, *read(size, "<Q"))
        # The runtime reads each argument from where the kernel itself has it.
        arguments = [packed[each.offset :][: each.size] for each in kernel.arguments]
        require(
            [*map(len, arguments)] == [each.size for each in kernel.arguments], "short arguments"
        )
        with (FOLDER / f"busy-{self.device}").open("w") as busy:
            try:
                fcntl.flock(busy, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                note("misuse", "two processes use one GPU at once")
            note("launched", self.device)
            self.emulate(code, Launch(name, lanes, groups=groups), arguments)

    def emulate(self, code, launch, arguments):
        """Turn our addresses and descriptors back into patches, for the emulator's own."""
        buffers, objects = self.all("buffer"), list(self.all("texture", "surface").values())
        blocks = [*arguments, *buffers.values()]
        untiled = list(self.untiled_images(buffers, blocks, generation_of(code.target)))
        if any(row.stop > len(memory) for _, _, memory, rows in untiled for row in rows):
            self.fault_pending = True
            return
        objects += [(array, descriptor) for array, descriptor, _, _ in untiled]
        marks = [("buffer", at, struct.pack("<Q", address)) for at, address in enumerate(buffers)]
        marks += [("image", at, descriptor) for at, (_, descriptor) in enumerate(objects)]

        def block(data):
            patches = tuple(
                Patch(found.start(), kind, index)
                for kind, index, mark in marks
                for found in re.finditer(re.escape(mark), data)
            )
            return Block(bytes(data), patches)

        launch = replace(
            launch,
            arguments=tuple(map(block, arguments)),
            buffers=tuple(map(block, buffers.values())),
            images=tuple(
                replace(array.shape, texels=array.texels, writable=bool(array.flags & SURFACE))
                for array, _ in objects
            ),
        )
        outputs = AnyTarget(budget=2_000_000).run(code, launch, code.kernels[launch.kernel])
        if outputs.status == "endless":
            wreck("hang")
        if outputs.status == "unsupported":
            raise Refused("hipErrorNotSupported")
        self.fault_pending = outputs.status == "fault"
        for buffer, data in zip(buffers.values(), outputs.buffers, strict=False):
            buffer[:] = data
        for (array, _), texels in zip(objects, outputs.images, strict=False):
            array.texels = texels or array.texels
        for array, _, memory, rows in untiled:
            texels = io.BytesIO(array.texels)
            for row in rows:
                memory[row] = texels.read(row.stop - row.start)

    def untiled_images(self, buffers, blocks, generation):
        """Each descriptor that names a buffer. Unlike an address, it goes on with a format."""
        for address, memory in buffers.items():
            pattern = re.escape((address >> 8).to_bytes(5, "little")) + rb".[^\0].{25}"
            for descriptor in {
                each for data in blocks for each in re.findall(pattern, bytes(data), re.S)
            }:
                require(not descriptor[14] >> 4 and not descriptor[15] & 1, "a tiled image")
                view = decode_image(generation, descriptor)
                rows = list(untiled_rows(view, generation))
                shape = Image(view.dimension, view.format, *view.size, len(view.levels), b"")
                texels = b"".join(memory[row] for row in rows)
                yield Array(shape, SURFACE, texels), descriptor, memory, rows

    def hipDeviceSynchronize(self):
        if self.fault_pending:
            raise Refused("hipErrorIllegalAddress")


@lru_cache(maxsize=4)
def load(image, target):
    return CodeObject(image, target, PLAN["objdump"])


def wreck(how):
    note("wrecked", how)
    if how == "hang":
        time.sleep(600)
    os.write(2, b"Memory access fault by GPU node-1\n")
    os.abort()


def make_planned_trouble(name):
    if planned := {number: what for call, number, what in PLAN["troubles"] if call == name}:
        with (FOLDER / "journal").open() as journal:
            fcntl.flock(journal, fcntl.LOCK_EX)
            note("called", name)
            what = planned.get(journal.read().count(f" called {name}\n"))
        if what in ("abort", "hang"):
            wreck(what)
        if what:
            raise Refused(what)


runtime = Runtime()


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.POINTER(ctypes.c_ulong), ctypes.c_int)
def handler(name, arguments, count):
    try:
        if runtime.poisoned:
            raise Refused("hipErrorIllegalAddress")
        if not (runtime.checking and name in (b"hipModuleLaunchKernel", b"hipDeviceSynchronize")):
            make_planned_trouble(name.decode())
        getattr(runtime, name.decode())(*arguments[:count])
    except Refused as refusal:
        if str(refusal) == "hipErrorIllegalAddress" and not runtime.poisoned:
            runtime.poisoned = True
            note("wrecked", "fault")
        return hip.hipError_t[str(refusal)]
    except Exception:
        note("misuse", repr(traceback.format_exc()))
        return hip.hipError_t.hipErrorUnknown
    return 0


_library = ctypes.CDLL(str(FOLDER / "lib" / "libamdhip64.so"))
ctypes.c_void_p.in_dll(_library, "stand_in_handler").value = ctypes.cast(
    handler, ctypes.c_void_p
).value
