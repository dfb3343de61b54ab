"""Index a module's top level. Function bodies stay text until someone asks for them."""

import re
from typing import NamedTuple

from .syntax import SYMBOL
from .types import NAMED_TYPE, Types

_ENTITY = re.compile(
    rf"^(?:(define|declare) ([^@\n]*){SYMBOL}\((.*)"
    rf"|{SYMBOL} = (.*)|({NAMED_TYPE}) = type (.*)|attributes (#\d+) = \{{(.*)\}}"
    r"|target datalayout = (.*))",
    re.MULTILINE,
)
_GROUP = re.compile(r"#\d+")


class Function(NamedTuple):
    name: str
    prefix: str
    """Linkage, calling convention and result."""
    suffix: str
    """From the first parameter to the end of the line."""
    body: str | None


class Module:
    def __init__(self, text: str) -> None:
        self.functions: dict[str, Function] = {}
        self.globals: dict[str, str] = {}
        """The text after the equals sign, by name."""
        self.layout = ""
        self._groups: dict[str, str] = {}
        definitions: dict[str, str] = {}
        self.types = Types(definitions)
        # Debug metadata comes last, and can be most of the text.
        end = found if (found := text.find("\n!")) >= 0 else len(text)
        position = 0
        while entity := _ENTITY.search(text, position, end):
            position = entity.end()
            if entity[1]:
                body = None
                if entity[1] == "define" and (close := text.find("\n}", position)) >= 0:
                    body, position = text[position:close], close
                name = entity[3].strip('"')
                self.functions[name] = Function(name, entity[2], entity[4], body)
            elif entity[5]:
                self.globals[entity[5].strip('"')] = entity[6]
            elif entity[7]:
                definitions[entity[7]] = entity[8]
            elif entity[9]:
                self._groups[entity[9]] = entity[10]
            else:
                self.layout = entity[11]

    def defines(self, name: str) -> bool:
        return name in self.functions and self.functions[name].body is not None

    def attributes(self, function: Function) -> str:
        group = _GROUP.search(function.suffix)
        return self._groups.get(group[0], "unknown-group") if group else ""
