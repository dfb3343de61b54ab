"""Functions, templates, methods and lambdas, each made where it is first called."""

from ..tree import nodes
from ..tree.nodes import Call, Expression, Function, FunctionStyle, Statement
from ..tree.types import INT, VOID, Pointer, Type
from .blocks import outputs, statements
from .builder import RECORDS, VALUES, Builder, expression_rule, statement_rule
from .effects import declare, some_reference
from .pointers import bound
from .scope import UNLIMITED, Context

_STYLES: dict[str, tuple[FunctionStyle, ...]] = {
    "functions": ("function",),
    "noinline": ("noinline function",),
    "templates": ("template",),
    "methods": ("method",),
    "lambdas": ("lambda", "lambda by reference"),
    "statement-expressions": ("statement expression",),
}
_SEES_CALLER = ("lambda", "lambda by reference", "statement expression")
_DEEPEST = 3
_MOST_FUNCTIONS = 3
"""A function costs the compiler as much as several statements."""


def _passed_type(builder: Builder) -> Type:
    """Records come first, since the ABI does most with them."""
    if builder.chance(0.5) and (record := builder.some_type(RECORDS)):
        return record
    known = [each.variable.type for each in builder.scope.locals]
    held = builder.pick(known) if known and builder.chance(0.7) else VOID
    return held if held.sort in VALUES else builder.some_type(VALUES) or INT


def _parameter_types(builder: Builder, result: Type, *, pure: bool) -> list[Type]:
    types: list[Type] = []
    for _ in range(builder.pick((1, 1, 2, 2, 0))):
        by_reference = builder.wants("references", 0.3 if pure else 0.7)
        types.append((some_reference(builder) if by_reference else None) or _passed_type(builder))
    if result != VOID and (result.has_pointer or builder.chance(0.4)):
        types.append(result)
    return types


def _function(
    builder: Builder, style: FunctionStyle, result: Type, types: list[Type], *, pure: bool
) -> Function:
    scope = builder.scope
    outer = scope.locals, scope.context, scope.horizon
    # A pointer is returned only from a parameter or from memory that is not local.
    escapes = result.has_pointer
    scope.locals = list(scope.locals) if style in _SEES_CALLER and not escapes else []
    builder.function_count += 1
    scope.depth += 1
    scope.context, scope.horizon = Context(pure, result, scope.depth), UNLIMITED
    try:
        parameters = tuple(map(builder.variable, types))
        first = len(scope.locals)
        for parameter in parameters:
            binding = scope.bind(parameter)
            if escapes and parameter.type.sort != "reference":
                binding.role = "private"
        counts = (0, 0, 1, 2) if pure else (1, 2)
        body = [] if escapes else statements(builder, builder.pick(counts))
        if not pure:
            body += outputs(builder, scope.locals[first:])
        value = None if result == VOID else builder.operand(result, 2)
        builder.fuel -= 1
        generic = dict.fromkeys(types[:2] if style == "template" else ())
        template = tuple(map(nodes.TypeParameter, generic))
        return builder.vet(Function(style, parameters, tuple(body), value, template))
    finally:
        scope.depth -= 1
        scope.locals, scope.context, scope.horizon = outer


def _call(builder: Builder, function: Function, depth: int) -> Call:
    arguments = []
    for parameter in function.parameters:
        type = parameter.type
        if isinstance(type, Pointer) and type.reference and not function.subject.has_pointer:
            value = bound(builder, type, depth)
        else:
            value = builder.operand(type, depth)
        arguments.append(builder.vet(nodes.Argument(value)))
    return Call(function.subject, function, tuple(arguments))


def _has_room(builder: Builder) -> bool:
    few = builder.function_count < _MOST_FUNCTIONS
    return few and builder.fuel > 0 and builder.scope.depth < _DEEPEST


def _register(feature: str, styles: tuple[FunctionStyle, ...], weight: int) -> None:
    @expression_rule((*VALUES, "reference"), weight, feature)
    def pure_call(builder: Builder, type: Type, depth: int) -> Expression | None:
        style = builder.pick(styles)
        made = [each for each in builder.functions if each.subject == type and each.style == style]
        if made and builder.chance(0.6):
            return _call(builder, builder.pick(made), depth)
        # What these copy or declare is gone by the time that a pointer to it would be used.
        dangles = style in ("lambda", "statement expression") and type.has_pointer
        if dangles or not _has_room(builder):
            return None
        types = _parameter_types(builder, type, pure=True)
        function = _function(builder, style, type, types, pure=True)
        if style not in _SEES_CALLER:
            builder.functions.append(function)
        return _call(builder, function, depth)

    @statement_rule(2 * weight, feature)
    def call_with_effects(builder: Builder) -> Statement | None:
        if builder.scope.context.pure or not _has_room(builder):
            return None
        result = _passed_type(builder) if builder.chance(0.5) else VOID
        result = VOID if result.has_pointer else result
        types = _parameter_types(builder, result, pure=False)
        call = _call(builder, _function(builder, styles[-1], result, types, pure=False), 1)
        return nodes.Evaluate(call) if result == VOID else declare(builder, builder.vet(call))


for _feature, _styles in _STYLES.items():
    _register(_feature, _styles, 2 if _feature in ("functions", "lambdas") else 1)
