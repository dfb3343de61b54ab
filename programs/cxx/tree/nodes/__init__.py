"""The nodes of a program. An *expression* gives a value, and a *place* names an object.

The printer adds whatever guard an operation needs, so these edits keep a program free of
undefined behaviour:

- replace an expression with `simplest` of its type, or with an expression of that type inside it
  (but not from inside a function that it calls);
- delete a statement, or replace it with its own body. A variable left with no declaration is
  declared by the printer, and a jump left with nowhere to go is not printed;
- change a function's style, an immediate's spelling, the flags or the number of lanes.

A place is never replaced with another. Functions, types and variables that are not local are held
by the nodes that use them, and are printed once for each distinct value.
"""

# ruff: noqa: F403
from .base import *
from .expressions import *
from .places import *
from .statements import *
