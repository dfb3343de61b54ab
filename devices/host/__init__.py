"""The host reference: a HIP source built for the CPU under UBSan, as a third opinion."""

from .reference import HostReference, Undefined

__all__ = ["HostReference", "Undefined"]
