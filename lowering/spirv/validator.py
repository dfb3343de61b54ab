"""Ask spirv-val about many binaries in one call."""

import re
from collections.abc import Mapping

from ...corpus.errors import LowerdiffError
from ..process import run_tool, scratch

UNIVERSAL = "spv1.6"
VULKAN = "vulkan1.3"

_COMPLAINT = re.compile(r"^error: (?:\./)?(\d+)\.spv:(?:\d+:)? ", re.MULTILINE)


def validate(validator: str, binaries: Mapping[int, bytes], environment: str) -> dict[int, str]:
    """What is wrong with each binary that is not valid."""
    if not binaries:
        return {}
    with scratch() as folder:
        for member, binary in binaries.items():
            (folder / f"{member}.spv").write_bytes(binary)
        call = run_tool([validator, "--target-env", environment, "."], cwd=folder)
    _, *parts = _COMPLAINT.split(call.stderr)
    if call.ok or (call.status == 1 and parts):
        pairs = reversed(list(zip(parts[::2], parts[1::2], strict=True)))
        return {int(member): complaint.strip() for member, complaint in pairs}
    if len(binaries) > 1:
        alone = (validate(validator, dict([item]), environment) for item in binaries.items())
        return {member: complaint for each in alone for member, complaint in each.items()}
    if not run_tool([validator, "--version"]).ok:
        raise LowerdiffError(f"{validator} does not start")
    return dict.fromkeys(binaries, f"spirv-val itself fails on it: {call.stderr.strip()}")
