"""What a generator is told to keep clear of. A job learns it once, and hands it to its workers."""

from msgspec import Struct


class Avoided(Struct, frozen=True):
    trait: str
    """Or the name of an image builtin."""
    cause: str
    """The signature of the failure."""
    palette: int
    """The seed of the features and types with which the trait is likely to come up."""
    probe: str
    """The source that failed."""


Calibration = tuple[Avoided, ...]
