"""The ways in which a run ends early."""

from typing import ClassVar, Literal


class Stop(Exception):
    status: ClassVar[Literal["fault", "endless", "unsupported"]]


class Fault(Stop):
    """The code did what a GPU would not let it do."""

    status = "fault"


class Endless(Stop):
    """A wave used up its budget of instructions."""

    status = "endless"


class Unsupported(Stop):
    """The emulator lacks what the message names."""

    status = "unsupported"


class UnknownOperands(Unsupported):
    """The emulator knows the mnemonic, but not with these operands."""
