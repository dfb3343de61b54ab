"""Pictures of what two sides of a miscompile wrote, and of where they differ.

A *cell* is one texel of an image, or one 32-bit word of a buffer. Only a window of cells round the
first difference is drawn. A texel has its own colour, and a word one that its bits pick.
"""

import base64
import io
import struct

import numpy as np
from numpy.typing import NDArray
from PIL.Image import fromarray

from ..corpus.finding import Finding
from ..corpus.launch import Image, Launch, Outputs, texel_bytes
from ..corpus.verdict import Symptom
from ..devices.texture.texels import stored_texels
from ..oracles.outputs import Region, differing_regions

BUFFER_COLUMNS = 32
MAX_ROWS = 16
MAX_REGIONS = 4
_SAME, _DIFFERENT = (226, 230, 236), (220, 38, 38)

Pixels = NDArray[np.uint8]


def opposed(symptom: Symptom) -> dict[str, Outputs]:
    """The outputs that are taken as right, and then those at fault."""
    outputs = symptom.outputs
    wrong = next((name for name in (symptom.side, "classic") if name in outputs), max(outputs))
    # Where one HIP path is at fault, the reference may also differ in what is undefined.
    trusted = ("reference",) if symptom.side == "both" else ("classic", symptom.path, "reference")
    names = [name for name in (*trusted, *sorted(outputs)) if name in outputs]
    right = next((name for name in names if outputs[name] != outputs[wrong]), wrong)
    return {right: outputs[right], wrong: outputs[wrong]}


def compare_outputs(finding: Finding) -> dict[str, object]:
    launch, pair = finding.symptom.launch, opposed(finding.symptom)
    regions = []
    if launch and len(pair) == 2:
        regions = list(differing_regions(launch, *pair.values()))[:MAX_REGIONS]
    return {
        "names": list(pair),
        "endings": [f"{each.status} {each.reason}".strip() for each in pair.values()],
        "regions": [
            _draw(region, launch)
            for region in regions
            if launch and len(region.first) == len(region.second)
        ],
    }


def _draw(region: Region, launch: Launch) -> dict[str, object]:
    kind, _, number = region.name.partition(" ")
    image = launch.images[int(number)] if kind == "image" else None
    size = texel_bytes(image.format) if image else 4
    columns = min(max(image.width, 1), 64) if image else BUFFER_COLUMNS
    differing = _cells(region.differing.tobytes(), size).max(axis=1) > 0
    first = int(differing.argmax())
    top = max(0, first // columns - MAX_ROWS // 2)
    window = slice(top * columns, (top + MAX_ROWS) * columns)
    sides = [_cells(data, size) for data in (region.first, region.second)]
    layers = [_colours(cells[window], image) for cells in sides]
    layers.append(np.where(differing[window, None], _DIFFERENT, _SAME).astype(np.uint8))

    unit = "texel" if image else "word"
    place, shown = f"{unit} {first}", range(first, first + 1)
    if not image:
        shown = range(first & ~3, min((first | 3) + 1, len(differing)))
        if lane_bytes := launch.buffers[int(number)].lane_bytes:
            lane = int(region.differing.argmax()) // lane_bytes % max(launch.lanes, 1)
            place = f"lane {lane}, {place}"
    return {
        "name": region.name,
        "caption": f"{int(differing.sum()):,} of {len(differing):,} {unit}s differ",
        "pictures": [_png(layer, columns) for layer in layers],
        "place": place,
        "hex": [[_words(cells[at].tobytes()) for at in shown] for cells in sides],
        "marks": [bool(differing[at]) for at in shown],
    }


def _cells(data: bytes, size: int) -> Pixels:
    return np.frombuffer(data + bytes(-len(data) % size), np.uint8).reshape(-1, size)


def _words(cell: bytes) -> str:
    return " ".join(f"0x{word:08x}" for (word,) in struct.iter_unpack("<I", cell))


def _colours(cells: Pixels, image: Image | None) -> Pixels:
    if image is None:
        words = cells.view("<u4")
        hashed = ((words ^ words >> 15) * np.uint32(0x9E3779B1)).view(np.uint8)[:, 1:]
        return np.where(words == 0, 24, 60 + hashed // 3 * 2).astype(np.uint8)
    texels = stored_texels(cells.tobytes(), image.format)
    channels = np.broadcast_to(texels[:, :3], (len(cells), 3))
    if image.format == "rgba8":
        return channels.astype(np.uint8)
    with np.errstate(invalid="ignore"):
        # Texels may have any size, so they are squashed and not clipped.
        squashed = np.arctan(np.nan_to_num(channels.astype(np.float64))) / np.pi + 0.5
    return (255 * squashed).astype(np.uint8)


def _png(pixels: Pixels, columns: int) -> str:
    columns = min(columns, len(pixels))
    rows = _cells(np.insert(pixels, 3, 255, axis=1).tobytes(), 4 * columns)
    fromarray(rows.reshape(-1, columns, 4)).save(png := io.BytesIO(), "PNG", compress_level=1)
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
