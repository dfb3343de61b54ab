"""The SPIR-V family's `Shrinker`."""

from collections.abc import Sequence
from itertools import compress, count

from msgspec.structs import replace

from ....corpus.verdict import Kind, Symptom
from ....devices.spirv.operations import Undefined
from ....lowering.spirv.types import F16, Scalar
from ...shrinker import Pass
from ...trees import Node, map_children, walk
from ..evaluator import evaluate
from ..features import features_of
from ..tree import Arm, Expr, Function, Let, Loop, Module, Program, named
from . import passes
from .passes import Edit, Lanes, Lift, Prune, Together, seen_in
from .rewriting import Dangling, Mender, Replace, rewrite, stand_in

_PARAMETER_LIMIT = 16


class SpirvShrinker:
    spoiling_kinds: frozenset[Kind] = frozenset({"crash", "hang"})

    def passes(self, symptom: Symptom) -> Sequence[Pass[Program]]:
        return [
            passes.all_of(passes.one_lane, passes.early_results, passes.deletions, passes.unused),
            passes.all_of(passes.calls, passes.returns, passes.structure, passes.operands),
            passes.all_of(passes.forwarding, passes.expressions, passes.parameters, passes.numbers),
        ]

    def apply(self, program: Program, edits: Sequence[Edit]) -> Program | None:
        if program.ill_typed:
            return None  # An ill-typed program is a single operation from the start.
        lanes = next((edit.lanes for edit in edits if isinstance(edit, Lanes)), program.lanes)
        entry = program.module.functions[-1]
        arguments = {p: [lane[at] for lane in lanes] for at, p in enumerate(entry.parameters)}
        groups = (edit.parts if isinstance(edit, Together) else [edit] for edit in edits)
        replacements = [edit for group in groups for edit in group if isinstance(edit, Replace)]
        taken = {each.data for each in entry.parameters}
        free_names = (name for number in count() if (name := f"p{number}") not in taken)
        lifted = []
        for edit in (edit for edit in edits if isinstance(edit, Lift)):
            lifted.append(named(next(free_names), edit.expr.type))
            arguments[lifted[-1]] = [edit.argument] * len(lanes)
            replacements.append(Replace(edit.expr, lifted[-1]))
        seen = seen_in(program)
        try:
            *helpers, entry = rewrite(program.module, replacements).functions
            entry = replace(entry, parameters=(*entry.parameters, *lifted))
            module = Mender(seen).module(Module((*helpers, entry)))
            if any(isinstance(edit, Prune) for edit in edits):
                module = _without_unused(module)
            entry = module.functions[-1]
            if len(entry.parameters) > _PARAMETER_LIMIT or (lanes and not _on_scalars(entry)):
                return None
            lanes = tuple(
                tuple(
                    arguments[each][at]
                    if each in arguments
                    else stand_in(each.type, seen.get(each)).data
                    for each in entry.parameters
                )
                for at in range(len(lanes))
            )
            if any(map(_initialises_within, module.functions)):
                return None
            edited = Program(module, lanes, seed=program.seed)
            if lanes:
                evaluate(edited)
        except Dangling, Undefined:
            return None
        return edited

    def size(self, program: Program) -> tuple[int, ...]:
        nodes = list(walk(program.module))
        operations = [x for x in nodes if isinstance(x, Expr) and x.op not in ("name", "constant")]
        others = [x for x in nodes if not isinstance(x, Expr | Let)]
        forms = sum(len(features_of(node)) + _extras(node) for node in (*operations, *others))
        constants = [x.data for x in nodes if isinstance(x, Expr) and x.op == "constant"]
        returning = sum(function.result is not None for function in program.module.functions)
        return (
            len(operations) + len(others) + forms + returning,
            sum(isinstance(node, Let) for node in nodes),
            len(program.lanes),
            len(nodes),
            _magnitude((*constants, *program.lanes)),
        )

    def tidy(self, program: Program) -> Program:
        return program  # The printer numbers values and blocks afresh.


def _without_unused(module: Module) -> Module:
    """Less the parameters that nothing uses, and the arguments for them."""
    used = set(walk(Module(tuple(replace(each, parameters=()) for each in module.functions))))
    kept = {each.name: [p in used for p in each.parameters] for each in module.functions}

    def prune(node: Node) -> Node:
        node = map_children(node, prune)
        if isinstance(node, Function):
            return replace(node, parameters=tuple(compress(node.parameters, kept[node.name])))
        if isinstance(node, Expr) and node.op == "FunctionCall":
            return replace(node, args=tuple(compress(node.args, kept[str(node.data)])))
        return node

    return module if all(map(all, kept.values())) else map_children(module, prune)


def _initialises_within(function: Function) -> bool:
    """Within a loop, it would be unclear how often an initialiser takes effect."""
    loops = (node for node in walk(function) if isinstance(node, Loop))
    return any("initialisers" in features_of(node) for loop in loops for node in walk(loop))


def _on_scalars(entry: Function) -> bool:
    values = (*entry.parameters, entry.result)
    return all(each and isinstance(each.type, Scalar) and each.type != F16 for each in values)


def _extras(node: Node) -> int:
    return (
        (isinstance(node, Arm) and node.has_block)
        + (isinstance(node, Loop) and node.merge_arguments)
        # More than the block that it saves, since it is the stranger form.
        + 2 * ("merge-only" in features_of(node))
    )


def _magnitude(value: object) -> int:
    if isinstance(value, tuple):
        return sum(map(_magnitude, value))
    return 0 if value == 0 else 1 if value == 1 else 2
