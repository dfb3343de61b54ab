"""The ways to spell a constant. Sema takes them all as an immediate, and codegen must fold them."""

from collections.abc import Callable

from .unit import Unit

Spelling = Callable[[Unit, int], str]


def _declared(prefix: str, declaration: str, use: str = "@") -> Spelling:
    """In both texts `@` is the declared name and `#` the value."""

    def spell(unit: Unit, value: int) -> str:
        name = unit.declare(prefix, declaration.replace("#", str(value)))
        return use.replace("@", name).replace("#", str(value))

    return spell


def _flags(true: str, false: str) -> Spelling:
    """A truth value, worked out from `@`, which is 3, and then brought up to the value."""

    def spell(unit: Unit, value: int) -> str:
        text = (true if value else false).replace("@", unit.declare("K", "constexpr int @ = 3;"))
        return text if value < 2 else f"({text}) + {value - 1}"

    return spell


def _template_argument(unit: Unit, value: int) -> str:
    if (constants := unit.frame.constants) is None:
        return _declared("K", "template <int N> constexpr int @ = N;", "@<#>")(unit, value)
    name = unit.fresh("N")
    constants[name] = value
    return name


def _local(unit: Unit, value: int) -> str:
    name = unit.fresh("k")
    unit.frame.opening.append(f"const int {name} = {value};")
    return name


SPELLINGS: dict[str, Spelling] = {
    "literal": lambda _, value: str(value),
    "long literal": lambda _, value: f"{value:#x}ul",
    "character": lambda _, value: f"u'\\x{value:x}'",
    "braces": lambda _, value: f"int{{{value}}}",
    "float cast": lambda _, value: f"(int){value}.5f",
    "arithmetic": lambda _, value: f"({value * 3 + 8} - 7) / 3",
    "bit operations": lambda _, value: f"~(~{value << 2} >> 2)",
    "sizeof": lambda _, value: f"sizeof(char[{value + 1}]) - 1",
    "builtin call": lambda _, value: f"__builtin_bswap16({value << 8:#x})",
    "comma": lambda _, value: f"((void)0, {value})",
    "enumerator": _declared("K", "enum { @ = # };"),
    "scoped enumerator": _declared("K", "enum class @ : unsigned char { A = # };", "(int)@::A"),
    "constexpr variable": _declared("K", "constexpr int @ = #;"),
    "local constant": _local,
    "static member": _declared("K", "struct @ { static constexpr short n = #; };", "@::n"),
    "constexpr member": _declared("K", "constexpr struct { int m, n; } @ = {9, #};", "@.n"),
    "constexpr element": _declared("K", "constexpr int @[] = {9, #};", "@[1]"),
    "constexpr call": _declared("k", "constexpr int @() { return #; }", "@()"),
    "template argument": _template_argument,
    "conditional": _declared("K", "constexpr int @ = 3;", "@ > 2 ? # : 9"),
    "comparison": _flags("@ > 2", "@ < 2"),
    "logical not": _flags("!!@", "!@"),
    "logical and": _flags("(@ & 1) && (@ & 2)", "(@ & 1) && (@ & 4)"),
    "logical or": _flags("@ < 2 || @ > 2", "@ < 2 || @ > 4"),
}
