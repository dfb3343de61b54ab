from lowerdiff.lowering.hip import HipPath
from lowerdiff.lowering.ir.debug_info import SIGNATURE_FLAGS, Shape, kernel_signatures

SOURCE = """
typedef int int4 __attribute__((ext_vector_type(4)));
typedef int int8 __attribute__((ext_vector_type(8)));
struct Base { bool on; };
struct View : Base { __amdgpu_texture_t maps[2]; int4 sampler; static int shared; };
struct List { List *next; };
extern "C" __global__ void draw(View view, const double *weights, int8 plain, List *list) {}
"""


def test_textures_are_found_inside_records_and_told_from_vectors(clang):
    ir = HipPath("classic", clang, "gfx1100", SIGNATURE_FLAGS).front_end(SOURCE)
    view, weights, plain, endless_list = kernel_signatures(ir)["draw"]
    assert view.parts == (
        (0, Shape("record", 1, ((0, Shape("bool", 1)),))),
        (32, Shape("record", 64, ((0, Shape("texture", 32)),), repeat=2)),
        (96, Shape("sampler", 16)),
    )
    assert weights == Shape("pointer", 8, ((0, Shape("float", 8)),))
    assert plain == Shape("record", 32, ((0, Shape("int", 4)),), repeat=8)
    assert endless_list.kind == "pointer"
