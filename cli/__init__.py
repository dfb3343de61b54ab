"""The command line: options in, exit status out.

Commands import their jobs lazily, which keeps `--help` quick.
"""

import json
import os
import sys

from ..corpus.errors import LowerdiffError
from .app import app
from .options import CANNOT
from .streams import filter_streams


def main() -> None:
    # lowerdiff has a process for each core, and no use for threads in numpy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    filter_streams()
    arguments = sys.argv[1:]
    # The parser would drop the `--`, and mix the compiler's flags in with the files.
    split = arguments.index("--") if "--" in arguments else len(arguments)
    try:
        app(arguments[:split], prog_name="lowerdiff", obj=arguments[split + 1 :])
    except (LowerdiffError, OSError, UnicodeError) as error:
        print(f"lowerdiff: {error}", file=sys.stderr)
        if "--json" in arguments[:split]:
            print(json.dumps({"error": str(error)}))
        sys.exit(CANNOT)
