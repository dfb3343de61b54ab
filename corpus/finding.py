"""A finding: one cause of failure, with the smallest case that is known to show it."""

import hashlib

from msgspec import Struct

from .case import Case, FamilyName
from .verdict import Symptom

NOT_REDUCED = "not reduced: "
"""How the key begins under which the unreduced cases with one symptom are filed together."""


class Cause(Struct, frozen=True, omit_defaults=True):
    title: str
    """What is wrong, in a line, such as "CIR: ?: on an int4 mask picks another lane"."""
    key: str
    """What two cases with this cause share: a signature, or what is left after reduction."""
    traits: tuple[str, ...] = ()
    """The constructs to blame, by which the family spots a repeat without reducing it."""

    @property
    def may_be_several(self) -> bool:
        """Then neither its id nor the base build can excuse it."""
        return self.key.startswith(NOT_REDUCED)


class Finding(Struct, kw_only=True, omit_defaults=True):
    id: str
    cause: Cause
    symptom: Symptom
    case: Case
    compiler: str
    """The version that it was seen on."""
    device: str = ""
    reduced: bool = False
    commands: dict[str, list[str]] = {}
    """For people to read. Nothing ever executes them."""
    ir: dict[str, str] = {}
    extras: dict[str, str] = {}
    """Other texts that help to find the fault, by the name of their file."""


def finding_id(family: FamilyName, symptom: Symptom, cause: Cause) -> str:
    """A name that is the same for one cause on every seed, shard and machine."""
    _, side, _, _ = symptom.key
    digest = hashlib.sha256("\n".join((family, side, cause.key)).encode()).hexdigest()
    return f"{symptom.kind}-{digest[:10]}"
