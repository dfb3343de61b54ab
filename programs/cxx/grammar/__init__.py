"""The grammar of generated programs: rules by which any type meets any operation anywhere.

A *rule* is a small registered function that makes one type, expression or statement, or gives None
if it does not fit. A rule may belong to a named *feature*, and is used only while that is on.
Every file here is loaded, so a new one may bring rules, features and nodes, as `barriers` does.
"""

from importlib import import_module
from pkgutil import iter_modules

for _module in iter_modules(__path__):
    import_module(f".{_module.name}", __name__)
