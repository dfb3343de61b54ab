"""One step of a path, taken by a whole batch in one call of an MLIR tool.

The tools can split their input, and then give each chunk a context of its own. They do not say
which chunk a diagnostic or a crash belongs to, so each member is followed by a *fence*: a chunk
that draws a known error. Standard error, cut at those, is each member's own.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

from ..process import Finished, run_tool, scratch
from ..steps import Step
from .toolchain import Mlir

_MARKER = b"// lowerdiff: next chunk"
_FENCE = b"@"
_FENCE_ERROR = re.compile(
    r"^.*error: @ identifier expected.*\n@\n *\^\n|^.*must contain integral number of 32-bit.*\n",
    re.MULTILINE,
)


SERIALIZE = Step("codegen", "mlir-translate", ("--no-implicit-module", "--serialize-spirv"))
DESERIALIZE = Step("front-end", "mlir-translate", ("--deserialize-spirv",))
OPTIMISE = Step(
    "optimiser",
    "mlir-opt",
    ("--no-implicit-module", "--pass-pipeline=spirv.module(inline,canonicalize,cse)"),
)
DEDUCE = Step("optimiser", "mlir-opt", ("--no-implicit-module", "--spirv-update-vce"))
CONVERT = Step("codegen", "mlir-opt", ("--convert-spirv-to-llvm",))
TRANSLATE = Step("codegen", "mlir-translate", ("--mlir-to-llvmir",))


def take(mlir: Mlir, step: Step, inputs: Mapping[int, bytes]) -> dict[int, bytes | Finished]:
    """Each member's output, or the call as it would have failed for that member alone."""
    results: dict[int, bytes | Finished] = {}
    while pending := {member: data for member, data in inputs.items() if member not in results}:
        settled = _together(mlir, step, pending) if len(pending) > 1 else {}
        results |= settled or {key: _alone(mlir, step, data) for key, data in pending.items()}
    return results


def _alone(mlir: Mlir, step: Step, data: bytes) -> bytes | Finished:
    call, output = _call(mlir, step, data, [])
    return output if call.ok and output.strip() else call


def _together(mlir: Mlir, step: Step, inputs: Mapping[int, bytes]) -> dict[int, bytes | Finished]:
    """The members that one call settles, which is all of them unless it dies."""
    separator = b"" if step == DESERIALIZE else b"\n"
    chunks = [chunk for data in inputs.values() for chunk in (data, _FENCE)]
    options = [
        f"--{name}={_MARKER.decode()}" for name in ("split-input-file", "output-split-marker")
    ]
    call, output = _call(mlir, step, (separator + _MARKER + separator).join(chunks), options)
    *complaints, last_words = _FENCE_ERROR.split(call.stderr + "\n")
    whole_outputs = output.split(_MARKER + b"\n")[:-1:2]
    results: dict[int, bytes | Finished] = {
        member: made if made.strip() else Finished(1, "", complaint, timed_out=False)
        for member, made, complaint in zip(inputs, whole_outputs, complaints, strict=False)
    }
    if len(complaints) < len(inputs):
        culprit = list(inputs)[len(complaints)]
        # The time limit is for one member, and the others may have used it up.
        again = call.timed_out or call.status in (0, 1)
        results[culprit] = (
            _alone(mlir, step, inputs[culprit]) if again else replace(call, stderr=last_words)
        )
    return results


def _call(mlir: Mlir, step: Step, data: bytes, options: list[str]) -> tuple[Finished, bytes]:
    with scratch() as folder:
        (folder / "input").write_bytes(data)
        # After any error the tools remove an output that they opened themselves.
        redirected = ["/bin/sh", "-c", 'exec "$@" >output', "sh", mlir.tool(step.tool)]
        options = [*step.arguments, "--mlir-disable-threading", *options, "input"]
        return run_tool([*redirected, *options], cwd=folder), (folder / "output").read_bytes()
