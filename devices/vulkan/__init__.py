"""Run SPIR-V compute shaders on Vulkan: a GPU if there is one, else lavapipe, in a worker process.

A shader's resources, in the order of their descriptor sets and bindings, each take the launch's
next buffer, image or sampler. Drivers trust their input, so validate a binary before running it.
"""

from .device import Vulkan

__all__ = ["Vulkan"]
