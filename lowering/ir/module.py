"""Index a module's top level. Function bodies stay text until someone asks for them."""

import re
from typing import NamedTuple

from .syntax import SYMBOL, UnreadableError, split_list
from .types import NAMED_TYPE, Types

_ENTITY = re.compile(
    rf"^(?:(define|declare) ([^@\n]*){SYMBOL}\((.*)"
    rf"|{SYMBOL} = (.*)|({NAMED_TYPE}) = type (.*)|attributes (#\d+) = \{{(.*)\}}"
    r"|target datalayout = (.*)|((?:target triple|module asm).*(?:\n .*)*))",
    re.MULTILINE,
)
_GROUP = re.compile(r"#\d+")
_NAMED_METADATA = re.compile(r"\n(![^\d\s]\S*) = !\{(.*)\}")
_NODE = re.compile(r'"[^"]*"|[!#]\d+')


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
        self.directives: list[str] = []
        """The target triple, and any assembly."""
        self._groups: dict[str, str] = {}
        definitions: dict[str, str] = {}
        self.types = Types(definitions)
        # Debug metadata comes last, and can be most of the text.
        end = found if (found := text.find("\n!")) >= 0 else len(text)
        self._metadata = text[end:]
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
            elif entity[12]:
                self.directives.append(entity[12])
            else:
                self.layout = entity[11]

    def defines(self, name: str) -> bool:
        return name in self.functions and self.functions[name].body is not None

    def kernels(self) -> list[Function]:
        return [x for x in self.functions.values() if x.body and "amdgpu_kernel " in x.prefix]

    def attributes(self, function: Function) -> str:
        group = _GROUP.search(function.suffix)
        return self.group(group[0]) if group else ""

    def group(self, number: str) -> str:
        """The attributes that `#3` stands for."""
        if number not in self._groups:
            raise UnreadableError("an unknown group of attributes")
        return self._groups[number]

    def named_metadata(self) -> list[tuple[str, str]]:
        """Each entry, such as `!3`, with the name of its list."""
        lists = _NAMED_METADATA.findall(self._metadata)
        return [(name, entry) for name, entries in lists for entry in split_list(entries)]

    def spell_out(self, text: str) -> str:
        """The text with the content of each metadata node or attribute group, not its number."""
        return _NODE.sub(lambda at: at[0] if at[0][0] == '"' else self._content(at[0]), text)

    def _content(self, number: str) -> str:
        if number.startswith("#"):
            return self.group(number)
        line = re.search(rf"\n{number} = (.*)", self._metadata)
        content = line[1] if line else ""
        if not content or content.startswith("distinct "):
            # Two distinct nodes with the same content mean different things.
            raise UnreadableError("metadata that its content does not identify")
        return self.spell_out(content)
