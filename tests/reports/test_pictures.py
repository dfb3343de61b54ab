import base64
import struct

from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from lowerdiff.corpus.launch import Image, Launch, Outputs, texel_bytes
from lowerdiff.devices.texture.texels import FORMATS
from lowerdiff.reports.pictures import compare_outputs, opposed
from support.findings import miscompile


def size_of(picture):
    return struct.unpack(">II", base64.b64decode(picture.partition(",")[2])[16:24])


@given(st.sampled_from(sorted(FORMATS)), st.integers(1, 9), st.integers(1, 5), st.data())
def test_a_stored_image_is_drawn_in_its_own_shape(format, width, height, data):
    size = texel_bytes(format)
    right = bytes(size * width * height)
    texel = data.draw(st.integers(0, width * height - 1))
    other = b"\1" + data.draw(st.binary(min_size=size - 1, max_size=size - 1))
    wrong = right[: size * texel] + other + right[size * (texel + 1) :]
    found = miscompile()
    found.symptom = structs.replace(
        found.symptom,
        launch=Launch("kernel", 1, images=(Image("2d", format, width, height, 1, 1, right, True),)),
        outputs={"classic": Outputs("ok", images=(right,)), "cir": Outputs("ok", images=(wrong,))},
    )
    [region] = compare_outputs(found)["regions"]
    assert region["place"] == f"texel {texel}"
    assert list(map(size_of, region["pictures"])) == [(width, height)] * 3


def test_the_side_at_fault_is_set_against_one_that_is_right():
    def names(side, **values):
        outputs = {name: Outputs("ok", buffers=(value,)) for name, value in values.items()}
        return list(opposed(structs.replace(miscompile().symptom, side=side, outputs=outputs)))

    assert names("cir", cir=b"1", classic=b"0", reference=b"2") == ["classic", "cir"]
    assert names("classic", cir=b"0", classic=b"1", reference=b"0") == ["cir", "classic"]
    assert names("both", cir=b"1", classic=b"1", reference=b"0") == ["reference", "classic"]
    assert names("passes", direct=b"0", passes=b"1") == ["direct", "passes"]


def test_where_classic_is_wrong_the_other_path_is_taken_as_right():
    symptom = miscompile().symptom
    good, bad = symptom.outputs.values()
    outputs = {"classic": bad, "reference": good, "gisel": good}
    symptom = structs.replace(symptom, side="classic", path="gisel", outputs=outputs)
    assert list(opposed(symptom)) == ["gisel", "classic"]
