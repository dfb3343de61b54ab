"""Split a function's body into templates and names.

A *template* is a line with a hole where each local name stood. A batch has a few thousand distinct
ones, so whoever reads them can do so once for each, and not once for each line.
"""

import re
from collections.abc import Container

from .types import NAMED_TYPE

HOLE = "\0"

_LOCAL = re.compile(rf"%([0-9]+|(?!{NAMED_TYPE[1:]})[-\w.$]+)")
_COMMENT = re.compile(r":  *; (?:preds = .*|No predecessors!)")
_INLINE_COMMENT = re.compile(r'/\* [^*"\n]* \*/ ')
_DEBUG_RECORD = re.compile(r"\n    #dbg_.*")
_ATTACHMENT = re.compile(r", !([\w.]+) !\d+")


def split_body(body: str, ignored: Container[str]) -> tuple[list[str], list[str]]:
    """The templates, less the `ignored` kinds of metadata, and the names that fill their holes."""
    if "!" in body:
        body = _DEBUG_RECORD.sub("", body)
        body = _ATTACHMENT.sub(lambda found: "" if found[1] in ignored else found[0], body)
    # Each test is far quicker than the pass that it saves.
    if ";" in body:
        body = _COMMENT.sub(":", body)
    if "*" in body:
        body = _INLINE_COMMENT.sub("", body)
    if "switch" in body:
        # The one instruction that spans lines.
        body = body.replace("\n    ", " ").replace("\n  ]", " ]")
    pieces = _LOCAL.split(body)
    return HOLE.join(pieces[::2]).split("\n"), pieces[1::2]
