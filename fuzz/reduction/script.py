"""An interestingness script, with which a text reducer can shrink a hand-written finding."""

import shlex
import shutil
import sys
from pathlib import Path

from ...corpus.files import writing
from ...corpus.finding import Finding
from ...corpus.settings import Settings

SCRIPT = "interesting.sh"

_TEXT = """\
#!/bin/sh
# Exits 0 if a source still fails as the finding did. In this folder, run one of:
#   cvise ./{script} {source}
#   shrinkray ./{script} {source}
# Both change {source} in place. Neither knows about undefined behaviour, so read the result.
answer=$({command} --source "${{1:-{source}}}" 2>/dev/null)
# Python exits with 1 on an error too, but then there is no answer.
[ $? -eq 1 ] && [ -n "$answer" ]
"""


def write_script(folder: Path, finding: Finding, settings: Settings, out: Path) -> Path:
    """Put the script in `out`, with a copy of the source of the finding that is in `folder`."""
    source = f"reduce{finding.case.suffix}"
    command = [sys.executable, "-m", "lowerdiff.cli", "replay", str(folder.resolve()), "--json"]
    command += ["--device", settings.device]
    # A reducer runs the script in a folder of its own, so every path must be absolute.
    for option, clang in (("--clang", settings.clang), ("--cir-clang", settings.cir_clang)):
        if clang:
            command += [option, str(Path(shutil.which(clang) or clang).expanduser().absolute())]
    if settings.mlir:
        command += ["--mlir", str(Path(settings.mlir).expanduser().absolute())]
    script = out / SCRIPT
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
        (out / source).write_text(finding.case.source, encoding="utf-8")
        text = _TEXT.format(script=SCRIPT, source=source, command=shlex.join(command))
        script.write_text(text, encoding="utf-8")
        script.chmod(0o755)
    return script
