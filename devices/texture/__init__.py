"""A model of the AMDGPU texture unit, which the emulator and the host reference share."""

from .descriptors import TextureFault
from .unit import TextureUnit, operand_count

__all__ = ["TextureFault", "TextureUnit", "operand_count"]
