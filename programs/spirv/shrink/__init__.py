"""What the reducer needs to know about SPIR-V programs."""

from .shrinker import SpirvShrinker

__all__ = ["SpirvShrinker"]
