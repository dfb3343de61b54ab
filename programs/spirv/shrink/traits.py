"""Name the constructs that are left in a reduced program, the most telling first."""

from ...trees import Node, walk
from ..features import features_of
from ..tree import Expr, Module

_SCAFFOLDING = frozenset(
    "constant name global Undef Variable Load Store FunctionCall AccessChain".split()  # noqa: SIM905
)
_GLUE = frozenset(
    "IAdd ISub IMul BitwiseXor BitwiseAnd BitwiseOr Select SConvert UConvert Bitcast FMul FAdd "  # noqa: SIM905
    "SLessThan ConvertFToS CompositeExtract CompositeInsert CompositeConstruct".split()
)
"""What carries a wrong value to the output. It is to blame only where nothing else is left."""

_FORMS = {
    "merge-only": "a header that branches twice to the merge block",
    "initialisers": "a variable's initialiser",
    "header-statements": "a statement in a selection's header",
    "loop-exits": "a break or continue",
    "tested-last": "a loop that tests last",
    "loop-yields": "a loop that yields",
    "early-returns": "an early return",
    "switches": "a selection by a switch",
    "yields": "a selection that yields",
    "block-arguments": "a branch with arguments",
    "deep-indices": "several indices at once",
    "aggregate-constants": "a constant aggregate",
    "weights": "branch weights",
    "controls": "a control hint",
    "calls": "a call",
    "loops": "a loop",
    "selections": "a selection",
}
"""The trait of each feature that is a form, and no operation."""


def traits_of(node: Node) -> set[str]:
    traits = {_FORMS[name] for name in features_of(node).intersection(_FORMS)}
    if isinstance(node, Expr) and node.op not in _SCAFFOLDING:
        traits.add(f"spirv.{node.op}")
    return traits


def blame(module: Module) -> tuple[str, ...]:
    found = {trait for node in walk(module) for trait in traits_of(node)}
    forms = [form for form in _FORMS.values() if form in found]
    operations = sorted(found.difference(forms))
    # "A loop that yields" says that there is a loop.
    forms = [form for form in forms if not any(each.startswith(f"{form} ") for each in forms)]
    telling = [each for each in operations if each.removeprefix("spirv.") not in _GLUE]
    return tuple(telling or forms or operations)
