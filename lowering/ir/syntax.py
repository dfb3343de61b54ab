"""The lexical pieces that every reader of IR shares."""

import re

SYMBOL = r'@("[^"]*"|[-\w.$]+)'

# A comma or a bracket, or at one stroke a string or a pair of brackets with only words between.
_NESTING = re.compile(r'[",<>()\[\]{}](?:(?<=")[^"]*"|(?<=[<(])[\w ]*[>)])?')
_DEPTHS = dict.fromkeys("<([{", 1) | dict.fromkeys(">)]}", -1)
_WORD = re.compile(r'(?:"[^"]*"|\([^()]*(?:\([^()]*\)[^()]*)*\)|[^\s"(])+')


class UnreadableError(Exception):
    """The text is not IR that we know. The message is short, and the same for many cases."""


def split_list(text: str) -> list[str]:
    """The items between the commas that lie outside all brackets and quotes."""
    items, depth, start = [], 0, 0
    for mark in _NESTING.finditer(text):
        if mark[0] != ",":
            depth += _DEPTHS.get(mark[0], 0)
        elif not depth:
            items.append(text[start : mark.start()].strip())
            start = mark.end()
    last = text[start:].strip()
    return [*items, last] if last else items


def bracketed(text: str) -> tuple[str, str]:
    """What the bracket that starts the text holds, and what follows it."""
    depth = 0
    for mark in _NESTING.finditer(text if text[:1] in "<([{" else ""):
        depth += _DEPTHS.get(mark[0], 0)
        if not depth:
            return text[1 : mark.end() - 1], text[mark.end() :]
    raise UnreadableError("unbalanced brackets")


def words(text: str) -> list[str]:
    """Split at spaces, keeping each of `memory(argmem: read)` and `"key"="a b"` whole."""
    return _WORD.findall(text)
