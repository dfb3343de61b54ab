"""Print the benchmark table: `python -m bench [--quick] [NAME...]`."""

import argparse
from importlib import import_module

from .meter import print_rows

BENCHMARKS = (
    "throughput",
    "paths",
    "commands",
    "emulation",
    "detection",
    "mutations",
    "reduction",
    "spirv",
    "reports",
)

parser = argparse.ArgumentParser(prog="python -m bench")
parser.add_argument("--quick", action="store_true", help="smaller inputs, and rougher figures")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(BENCHMARKS):
    parser.error(f"there is no benchmark {unknown.pop()!r}")
for name in arguments.names or BENCHMARKS:
    module = import_module(f".{name}", __package__)
    print(f"{name}: {str(module.__doc__).splitlines()[0]}", flush=True)
    print_rows(module.measure(arguments.quick))
