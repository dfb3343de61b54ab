"""Which bits of the outputs are the compiler's to choose: padding, and what addresses decide.

They are those that change among classic's variants, so no other path can excuse itself.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from ...corpus.launch import Outputs
from ...devices.emulator.memory import IMAGE, PRIVATE, SHARED
from ...lowering.code_object import CodeObject
from ...lowering.variants import Variants
from .reference import whole_words
from .run import Ran, Runner

type Bytes = NDArray[np.uint8]

_LONGEST_TEXT = 4096


@dataclass(frozen=True)
class Unspecified:
    classic: Outputs
    masks: Sequence[Bytes] = ()
    """Of bits, for each buffer and then each image."""
    wrong_string: str = ""

    def settle(self, ran: Ran) -> Ran:
        """The run, with classic's choices in place of the other side's."""
        outputs = ran.outputs | {ran.tested: self._blend(ran.outputs[ran.tested], self.masks)}
        return replace(ran, outputs=outputs, wrong_string=self.wrong_string)

    def settle_opinion(self, opinion: Outputs) -> Outputs:
        """The same for the host reference, where the upper half of an address differs too."""
        masks = [mask.copy() for mask in self.masks]
        for mask, data in zip(masks, self.classic.buffers, strict=False):
            for offset in _pointers(data, IMAGE, SHARED, PRIVATE):
                mask[offset + 4 : offset + 8] |= mask[offset : offset + 4]
        return self._blend(opinion, masks)

    def _blend(self, outputs: Outputs, masks: Sequence[Bytes]) -> Outputs:
        if outputs.status != "ok" or not masks:
            return outputs
        regions = zip(_regions(outputs), _regions(self.classic), masks, strict=True)
        blended = tuple((own & ~mask | chosen & mask).tobytes() for own, chosen, mask in regions)
        count = len(outputs.buffers)
        return structs.replace(outputs, buffers=blended[:count], images=blended[count:])


def find_unspecified(
    runner: Runner, variants: Variants, codes: Mapping[str, CodeObject], ran: Ran
) -> Unspecified:
    classic, tested = ran.outputs["classic"], ran.outputs[ran.tested]
    if classic.status != "ok" or tested.status != "ok":
        return Unspecified(classic)
    # Two binaries can have other texts at one address.
    candidates = [
        (buffer, offset, text, other)
        for buffer, data in enumerate(classic.buffers)
        for offset in _pointers(data, IMAGE)
        if (text := _text(codes["classic"], data, offset, variables=False)) is not None
        and (other := _text(codes[ran.tested], tested.buffers[buffer], offset, variables=True))
        != text
    ]
    if not candidates and not ran.differs:
        return Unspecified(classic)

    def run(binaries: Sequence[CodeObject]) -> dict[CodeObject, Outputs]:
        results = {code: runner.run_beside(ran, code) for code in binaries}
        return {code: outputs for code, outputs in results.items() if outputs.status == "ok"}

    padding = _changing_bits(classic, list(run(variants.filled).values()))
    padded = Unspecified(classic, padding)
    if not candidates and not padded.settle(ran).differs:
        return padded
    moved = run(variants.moved)
    addresses = _changing_bits(classic, list(moved.values()))
    # Padding can hold part of a stale address, which must not hide the bytes beside it.
    masks = [
        bits | whole_words((other & ~bits) != 0) * np.uint8(0xFF)
        for bits, other in zip(padding, addresses, strict=True)
    ]
    for buffer, offset, text, other in candidates:
        # What lies behind a pointer past the end of an object changes as the objects move.
        texts = [_text(code, each.buffers[buffer], offset, False) for code, each in moved.items()]
        if set(texts) == {text} and masks[buffer][offset]:
            found = "no constant" if other is None else repr(other[:40])[1:]
            detail = f"classic points at {repr(text[:40])[1:]}, and {ran.tested} at {found}"
            return Unspecified(classic, masks, f"buffer {buffer}, word {offset // 4}: {detail}")
    return Unspecified(classic, masks)


def _regions(outputs: Outputs) -> list[Bytes]:
    return [np.frombuffer(data, np.uint8) for data in outputs.buffers + outputs.images]


def _changing_bits(like: Outputs, runs: Sequence[Outputs]) -> list[Bytes]:
    masks = [np.zeros_like(region) for region in _regions(like)]
    for other in runs[1:]:
        for mask, one, two in zip(masks, _regions(runs[0]), _regions(other), strict=True):
            mask |= one ^ two
    return masks


def _pointers(data: bytes, *regions: int) -> list[int]:
    """The offset of all that looks like an address in these regions of the emulator's memory."""
    upper = np.frombuffer(data, "<u8", len(data) // 8) >> 32
    return (8 * np.flatnonzero(np.isin(upper, regions))).tolist()


def _text(code: CodeObject, data: bytes, offset: int, variables: bool) -> bytes | None:
    """The C string at which the pointer at `offset` points, before the binary has run."""
    address = int.from_bytes(data[offset : offset + 8], "little") - (IMAGE << 32)
    for section in code.data:
        start = address - section.address
        if 0 <= start < len(section.data) and (variables or not section.writable):
            return section.data[start : start + _LONGEST_TEXT].partition(b"\0")[0]
    return None
