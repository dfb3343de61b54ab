"""The named features. Each case draws a subset, so that none crowds out the rest: a swarm."""

from collections.abc import Collection, Iterable

from ....corpus.errors import LowerdiffError
from ...choices import Choices

FEATURES: dict[str, float] = {
    # Types
    "narrow-integers": 0.6,
    "long-integers": 0.4,
    "int128": 0.06,
    "bit-precise-integers": 0.1,
    "half": 0.5,
    "double": 0.3,
    "enums": 0.25,
    "vectors": 0.7,
    "vec3": 0.15,
    "bool-vectors": 0.04,
    "arrays": 0.45,
    "structs": 0.5,
    "packed-structs": 0.15,
    "aligned-structs": 0.12,
    "empty-structs": 0.1,
    "bit-fields": 0.25,
    "inheritance": 0.15,
    "unions": 0.3,
    "classes": 0.25,
    "pointers": 0.4,
    "address-spaces": 0.15,
    "member-pointers": 0.1,
    "references": 0.4,
    "stored-textures": 0.3,
    "const": 0.5,
    "volatile": 0.15,
    # Where values live
    "kernel-arguments": 0.5,
    "device-memory": 0.3,
    "constant-memory": 0.3,
    "shared-memory": 0.2,
    "barriers": 0.06,
    # Operations
    "division": 0.45,
    "shifts": 0.6,
    "logical-operators": 0.6,
    "conditionals": 0.7,
    "vector-conditionals": 0.3,
    "bit-casts": 0.3,
    "swizzles": 0.7,
    "temporaries": 0.6,
    "compound-assignment": 0.7,
    "increments": 0.5,
    "nested-effects": 0.5,
    "discarded-values": 0.3,
    "builtins": 0.5,
    # Control
    "if": 0.7,
    "switch": 0.3,
    "loops": 0.5,
    "goto": 0.2,
    "early-exits": 0.4,
    "functions": 0.6,
    "noinline": 0.25,
    "lambdas": 0.3,
    "statement-expressions": 0.15,
    "templates": 0.3,
    "methods": 0.2,
    # Image calls
    "image-stores": 0.85,
    "mipmaps": 0.6,
    "spelled-immediates": 0.5,
}
"""The share of cases in which each is on."""


def check_features(names: Iterable[str]) -> None:
    for name in names:
        if name not in FEATURES:
            raise LowerdiffError(f"{name!r} is not a feature: choose from {', '.join(FEATURES)}")


def draw_features(choices: Choices, always: Collection[str], never: Collection[str]) -> set[str]:
    drawn = {name for name, share in FEATURES.items() if choices.chance(share)}
    return drawn.union(always).difference(never)
