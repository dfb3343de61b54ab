"""Run code objects on an AMD GPU, through hip-python."""

from .gpu import Gpu, open_gpu
from .samples import compare_samples

__all__ = ["Gpu", "compare_samples", "open_gpu"]
