"""What a generator is told to keep clear of. A job learns it once, and hands it to its workers."""

from msgspec import Struct

LACKING = "the compiler lacks it"


class Avoided(Struct, frozen=True):
    trait: str
    """Or the name of an image builtin."""
    cause: str
    """The signature of the failure."""
    palette: int
    """The seed of the features and types with which the trait is likely to come up."""
    probe: str
    """The source that failed."""

    @property
    def lacking(self) -> bool:
        """Every front end turns it down with a diagnostic, so there is no fault to seek."""
        return self.cause.startswith(LACKING)


Calibration = tuple[Avoided, ...]
