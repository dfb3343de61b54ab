"""Run code objects on an AMD GPU, through hip-python."""

from .gpu import Gpu, open_gpu
from .samples import compare_with_emulator

__all__ = ["Gpu", "compare_with_emulator", "open_gpu"]
