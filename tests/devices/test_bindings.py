from types import SimpleNamespace

import pytest

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.corpus.launch import Block, Launch, Patch
from lowerdiff.devices.bindings import Bindings
from lowerdiff.lowering.code_object import Argument

BINDINGS = Bindings([int.from_bytes(b"address!", "little")], [], [])
POINTERS = Block(b"." * 17, (Patch(1, "buffer", 0), Patch(9, "buffer", 0)))


def layout(*places):
    return SimpleNamespace(arguments=[Argument(*place, "by_value") for place in places])


def test_only_the_patches_that_a_run_left_alone_are_undone():
    assert BINDINGS.fill(POINTERS) == b".address!address!"
    assert BINDINGS.restore(POINTERS, b"xaddress!changed!") == b"x........changed!"


def test_arguments_go_to_their_offsets_and_those_of_no_size_nowhere():
    launch = Launch("kernel", 1, (Block(b"a"), Block(b""), POINTERS), (Block(b"target"),))
    assert BINDINGS.pack(launch, layout((0, 1), (4, 0), (4, 17))) == b"a\0\0\0.address!address!"


def test_inputs_for_another_kernel_are_refused():
    with pytest.raises(LowerdiffError, match="takes 2 arguments, and its inputs hold 1"):
        BINDINGS.pack(Launch("kernel", 1, (Block(b"a"),)), layout((0, 1), (1, 1)))
