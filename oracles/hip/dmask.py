"""Does each image call keep the dmask rules, which the IR verifier does not check?

Only the low four bits of a dmask may be set. A load or a sample sets no more of them than its
result has lanes, and a gather4 sets exactly one.
"""

import re
from collections.abc import Iterable

from ...corpus.verdict import Symptom
from ...lowering.ir.calls import ImageCall

# The first type suffix is the result. `sl_` starts a struct, whose first field is the texel.
_RESULT = re.compile(r"\.(?:[123]d\w*|cube)\.(?:sl_)?(?:v(\d+))?(?:[if]|bf)\d+")


def broken_rule(intrinsic: str, dmask: int) -> str | None:
    if not 0 <= dmask <= 15:
        return "a dmask sets a bit above the low four"
    if ".gather4." in intrinsic:
        return None if dmask.bit_count() == 1 else "a gather4's dmask does not set exactly one bit"
    result = None if ".store." in intrinsic else _RESULT.search(intrinsic)
    if result and dmask.bit_count() > int(result[1] or 1):
        return "a dmask sets more bits than the result has lanes"
    return None


def check_dmasks(calls: Iterable[ImageCall], side: str) -> dict[str, Symptom]:
    """The first call that breaks a rule in each function, by the function's name."""
    symptoms: dict[str, Symptom] = {}
    for call in calls:
        # A dmask that is no constant is the verifier's to refuse.
        if call.dmask is not None and (rule := broken_rule(call.intrinsic, call.dmask)):
            symptom = Symptom(
                kind="invalid-ir",
                side=side,
                oracle="dmask",
                signature=rule,
                detail=call.text,
                function=call.function,
            )
            symptoms.setdefault(call.function, symptom)
    return symptoms
