"""Print a tree as a module of MLIR's `spirv` dialect."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from string import ascii_lowercase

from ...devices.spirv.operations import Value, signed
from ...lowering.spirv.types import (
    BOOL,
    I32,
    VOID,
    Pointer,
    Scalar,
    Type,
    Vector,
    members,
    scalar_of,
)
from .inputs import globals_of
from .tree import (
    Arm,
    Body,
    Empty,
    Expr,
    Function,
    Jump,
    Leave,
    Let,
    Loop,
    Module,
    Selection,
    constant,
)

_FORMS = {
    op: form
    for form, ops in {
        "{values} : {t[0]} to {result}": "Bitcast SConvert UConvert FConvert ConvertSToF "
        "ConvertUToF ConvertFToS ConvertFToU",
        "{values} : {types}": "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic "
        "BitFieldSExtract BitFieldUExtract ImageWrite",
        "{values} : {t[0]}, {t[2]}, {t[3]}": "BitFieldInsert",
        "{values} : {t[0]}, {result}": "Select",
        "{values} : {result}": "IAddCarry ISubBorrow UMulExtended SMulExtended",
        ": {result}": "Undef",
        "{values} : ({types}) -> {result}": "CompositeConstruct VectorTimesScalar",
        "{values} : {types} -> {result}": "Transpose SampledImage ImageRead ImageQuerySize",
        "{values}[{indices}] : {t[0]}": "CompositeExtract",
        "{values}[{indices}] : {t[0]} into {t[1]}": "CompositeInsert",
        "[{indices}] {values} : {types} -> {result}": "VectorShuffle",
        "{v[0]}[{v[1]}] : {types}": "VectorExtractDynamic",
        "{v[1]}, {v[0]}[{v[2]}] : {t[0]}, {t[2]}": "VectorInsertDynamic",
        "{v[0]}[{others}] : {types} -> {result}": "AccessChain",
        '"{t[0].storage}" {values} : {result}': "Load",
        '"{t[0].storage}" {values} : {t[1]}': "Store",
        "@{data}({values}) : ({types}) -> {result}": "FunctionCall",
        '{v[0]}, {v[1]} ["{data}"], {optional} : {types} -> {result}': "ImageFetch "
        "ImageSampleExplicitLod",
    }.items()
    for op in ops.split()
}
_USUAL_FORM = "{values} : {t[0]}"

_CAPABILITIES = {
    "Int8": r"i8\b",
    "Int16": r"i16\b",
    "Int64": r"i64\b",
    "Float16": r"f16\b",
    "Float64": r"f64\b",
    "Sampled1D": r"Dim1D[^>]*NeedSampler",
    "Image1D": r"Dim1D[^>]*NoSampler",
    "ImageQuery": r"ImageQuerySize",
}
_IMAGE_TYPE = re.compile(r"!spirv\.image<[^>]*>")


def print_module(module: Module) -> str:
    lines = [
        f"  spirv.GlobalVariable @{symbol(each)} bind(0, {binding}) : {each.type}"
        for binding, each in enumerate(globals_of(module))
    ]
    for function in module.functions:
        lines += _FunctionPrinter().print(function)
    text = "\n".join(lines)
    needed = [name for name, use in _CAPABILITIES.items() if re.search(use, text)]
    triple = f"v1.4, [{', '.join(['Shader', 'Linkage', *needed])}], []"
    aliases = ""
    for at, image in enumerate(dict.fromkeys(_IMAGE_TYPE.findall(text))):
        aliases += f"!image{at} = {image}\n"
        text = text.replace(image, f"!image{at}")
    return f"{aliases}spirv.module Logical GLSL450 requires #spirv.vce<{triple}> {{\n{text}\n}}\n"


def symbol(resource: Expr) -> str:
    assert isinstance(resource.data, tuple)
    return resource.data[0]


def _number(scalar: Scalar, value: Value) -> str:
    if scalar.kind == "int":
        return str(value if scalar.sign == "u" else signed(value, scalar.bits))
    if scalar == BOOL:
        return str(value).lower()
    text = repr(value)
    return text if "." in text else text.replace("e", ".0e")


def _literal(type_: Type, value: Value) -> str:
    """A constant as an attribute, with its type if MLIR wants one there."""
    if isinstance(type_, Scalar):
        return _number(type_, value) + ("" if type_ == BOOL else f" : {type_}")
    if isinstance(type_, Vector):
        return f"dense<[{_listed([_number(type_.element, each) for each in value])}]> : {type_}"
    parts = (_literal(*pair) for pair in zip(members(type_), value, strict=True))
    return f"[{', '.join(parts)}]"


def _listed(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


def _target(label: str, values: Sequence[str], types: Sequence[Type]) -> str:
    return f"{label}({_listed(values)} : {_listed(types)})" if values else label


class _FunctionPrinter:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.depth = 2
        self.names: dict[object, str] = {}
        self.constants: dict[Expr, str] = {}
        self.numbers, self.blocks = count(), count(1)
        self.exits: list[dict[str, str]] = []
        """For each enclosing loop, the branch target that each kind of `Leave` takes."""

    def print(self, function: Function) -> list[str]:
        for letter, parameter in zip(ascii_lowercase, function.parameters, strict=False):
            self.names[parameter.data] = f"%{letter}"
        self.body(function.body)
        self.leave_function(function.result)
        parameters = _listed([f"{self.names[p.data]}: {p.type}" for p in function.parameters])
        result = f" -> {function.result.type}" if function.result else ""
        constants = [
            f"    {name} = spirv.Constant {_literal(each.type, each.data)}"
            + ("" if isinstance(each.type, Scalar | Vector) else f" : {each.type}")
            for each, name in self.constants.items()
        ]
        opening = f'  spirv.func @{function.name}({parameters}){result} "{function.control}" {{'
        return [opening, *constants, *self.lines, "  }"]

    def line(self, text: str) -> None:
        self.lines.append("  " * self.depth + text)

    def fresh(self) -> str:
        return f"%{next(self.numbers)}"

    def define(self, text: str) -> str:
        self.line(f"{(name := self.fresh())} = {text}")
        return name

    def block(self, label: str, types: Sequence[Type] = ()) -> list[str]:
        names = [self.fresh() for _ in types]
        arguments = _listed([f"{name}: {type_}" for name, type_ in zip(names, types, strict=True)])
        self.lines.append(
            "  " * (self.depth - 1) + (f"{label}({arguments}):" if types else f"{label}:")
        )
        return names

    def branch_to(self, label: str, values: Sequence[Expr]) -> str:
        return _target(label, [self.value(each) for each in values], [each.type for each in values])

    def bind(self, label: str, bindings: Sequence[Let]) -> None:
        arguments = self.block(label, [each.value.type for each in bindings])
        self.names.update(zip((each.name for each in bindings), arguments, strict=True))

    def value(self, expr: Expr) -> str:
        match expr.op:
            case "name":
                return self.names[expr.data]
            case "constant":
                return self.constants.setdefault(expr, f"%k{len(self.constants)}")
            case "global":
                return self.define(f"spirv.mlir.addressof @{symbol(expr)} : {expr.type}")
            case "Variable":
                return self.variable(expr)
        values, types = [self.value(each) for each in expr.args], [each.type for each in expr.args]
        indices = expr.data if isinstance(expr.data, tuple) else ()
        text = f"spirv.{expr.op} " + _FORMS.get(expr.op, _USUAL_FORM).format(
            v=values,
            t=types,
            values=_listed(values),
            others=_listed(values[1:]),
            optional=_listed(values[2:]),
            types=_listed(types),
            result=expr.type,
            data=expr.data,
            indices=_listed([f"{index} : i32" for index in indices]),
        )
        if expr.type != VOID:
            return self.define(text)
        self.line(text)
        return ""

    def variable(self, expr: Expr) -> str:
        assert isinstance(expr.type, Pointer)
        initial = self.value(expr.args[0])
        if expr.data:
            return self.define(f"spirv.Variable init({initial}) : {expr.type}")
        name = self.define(f"spirv.Variable : {expr.type}")
        self.line(f'spirv.Store "Function" {name}, {initial} : {expr.type.target}')
        return name

    def leave_function(self, result: Expr | None) -> None:
        self.line(
            f"spirv.ReturnValue {self.value(result)} : {result.type}" if result else "spirv.Return"
        )

    def body(self, body: Body) -> None:
        for statement in body:
            match statement:
                case Let(name, value):
                    self.names[name] = self.value(value)
                case Jump(bindings):
                    label = f"^next{next(self.blocks)}"
                    self.line(f"spirv.Branch {self.branch_to(label, [b.value for b in bindings])}")
                    self.bind(label, bindings)
                case Leave(to, condition):
                    label = f"^next{next(self.blocks)}"
                    self.conditional(self.value(condition), (), [self.exits[-1][to], label])
                    self.block(label)
                case Empty(region):
                    self.line(f"spirv.mlir.{region} {{}}")
                case Selection():
                    self.selection(statement)
                case Loop():
                    self.loop(statement)

    def conditional(self, condition: str, weights: Sequence[int], targets: Sequence[str]) -> None:
        weighted = f"{condition} [{_listed(weights)}]" if weights else condition
        self.line(f"spirv.BranchConditional {weighted}, {_listed(targets)}")

    @contextmanager
    def region(self, kind: str, control: str, results: dict[object, Type]) -> Iterator[None]:
        names = [self.fresh() for _ in results]
        self.line(
            (f"{_listed(names)} = " if names else "")
            + f"spirv.mlir.{kind}"
            + (f" control({control})" if control else "")
            + (f" -> {_listed(list(results.values()))} {{" if names else " {")
        )
        self.depth += 1
        yield
        self.depth -= 1
        self.line("}")
        self.names.update(zip(results, names, strict=True))

    def merge(self, values: Sequence[str], types: Sequence[Type]) -> None:
        self.line("spirv.mlir.merge" + (f" {_listed(values)} : {_listed(types)}" if values else ""))

    def selection(self, node: Selection) -> None:
        number, types = next(self.blocks), [each.type for each in node.results]
        merge = f"^merge{number}"
        kinds = [f"case{at}_" for at in range(len(node.arms))] if node.cases else ["then", "else"]
        labelled = [(f"^{kind}{number}", arm) for kind, arm in zip(kinds, node.arms, strict=True)]

        def branch_operands() -> tuple[str, list[str]]:
            return self.value(node.selector), [
                self.branch_to(label, [each.value for each in arm.bindings])
                if arm.has_block
                else self.branch_to(merge, arm.values)
                for label, arm in labelled
            ]

        # The usual header holds nothing but its branch.
        outside = None if node.header else branch_operands()
        with self.region(
            "selection", node.control, {each.data: each.type for each in node.results}
        ):
            self.body(node.header)
            selector, targets = outside or branch_operands()
            if node.cases:
                scalar = scalar_of(node.selector.type)
                keys = ["default", *(_number(scalar, case) for case in node.cases)]
                table = _listed([f"{key}: {to}" for key, to in zip(keys, targets, strict=True)])
                self.line(f"spirv.Switch {selector} : {scalar}, [{table}]")
            else:
                self.conditional(selector, node.weights, targets)
            for label, arm in labelled:
                if arm.has_block:
                    self.arm(label, arm, merge)
            self.merge(self.block(merge, types), types)

    def arm(self, label: str, arm: Arm, merge: str) -> None:
        self.bind(label, arm.bindings)
        self.body(arm.body)
        if arm.returns:
            self.leave_function(arm.returns)
        else:
            self.line(f"spirv.Branch {self.branch_to(merge, arm.values)}")

    def loop(self, node: Loop) -> None:
        number = next(self.blocks)
        header, body, resume, merge = (
            f"^{kind}{number}" for kind in ("header", "body", "continue", "merge")
        )
        types = [each.initial.type for each in node.carried]
        results: dict[object, Type] = {c.result: c.initial.type for c in node.carried if c.result}
        trips = self.value(node.trips)
        entry = self.branch_to(header, [constant(I32, 0), *(c.initial for c in node.carried)])
        skips = any(isinstance(each, Leave) and each.to == "continue" for each in node.body)
        with self.region("loop", node.control, results):
            self.line(f"spirv.Branch {entry}")
            counter, *current = self.block(header, [I32, *types])
            self.names[node.counter] = counter
            self.names.update(zip((each.name for each in node.carried), current, strict=True))
            yielded = [self.names[each.name] for each in node.carried if each.result]
            yield_types = list(results.values())
            done = _target(merge, yielded, yield_types) if node.merge_arguments else merge
            if node.tested_last:
                self.line(f"spirv.Branch {body}")
            else:
                more = self.define(f"spirv.SLessThan {counter}, {trips} : i32")
                self.conditional(more, node.weights, [body, done])
            self.block(body)
            self.exits.append({"merge": done, "continue": _target(resume, current, types)})
            self.body(node.body)
            self.exits.pop()
            following = [self.value(each.next) for each in node.carried]
            self.line(f"spirv.Branch {_target(resume, following, types) if skips else resume}")
            following = self.block(resume, types if skips else ()) or following
            counter = self.define(f"spirv.IAdd {counter}, {self.value(constant(I32, 1))} : i32")
            again = _target(header, [counter, *following], [I32, *types])
            if node.tested_last:
                more = self.define(f"spirv.SLessThan {counter}, {trips} : i32")
                self.conditional(more, node.weights, [again, done])
            else:
                self.line(f"spirv.Branch {again}")
            passed = self.block(merge, yield_types if node.merge_arguments else ())
            self.merge(passed or yielded, yield_types)
