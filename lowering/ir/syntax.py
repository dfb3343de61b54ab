"""The lexical pieces that every reader of IR shares."""

import re

SYMBOL = r'@("[^"]*"|[-\w.$]+)'

_NESTING = re.compile(r'"[^"]*"|[<(\[{]|[>)\]}]|,')
_WORD = re.compile(r'(?:"[^"]*"|\([^()]*(?:\([^()]*\)[^()]*)*\)|[^\s"(])+')


class UnreadableError(Exception):
    """The text is not IR that we know. The message is short, and the same for many cases."""


def split_list(text: str) -> list[str]:
    """The items between the commas that lie outside all brackets and quotes."""
    items, depth, start = [], 0, 0
    for mark in _NESTING.finditer(text):
        if mark[0] in "<([{":
            depth += 1
        elif mark[0] in ">)]}":
            depth -= 1
        elif mark[0] == "," and not depth:
            items.append(text[start : mark.start()].strip())
            start = mark.end()
    last = text[start:].strip()
    return [*items, last] if last else items


def bracketed(text: str, start: int = 0) -> tuple[str, str]:
    """What the bracket at `start` holds, and what follows it."""
    depth = 0
    for mark in _NESTING.finditer(text, start):
        if mark[0] in "<([{":
            depth += 1
        elif mark[0] in ">)]}":
            depth -= 1
            if not depth:
                return text[start + 1 : mark.start()], text[mark.end() :]
    raise UnreadableError("unbalanced brackets")


def words(text: str) -> list[str]:
    """Split at spaces, keeping each of `memory(argmem: read)` and `"key"="a b"` whole."""
    return _WORD.findall(text)
