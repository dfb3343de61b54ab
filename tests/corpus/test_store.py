import errno
import itertools
import json
import os
import signal
import tempfile
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.corpus.files import FORMAT
from lowerdiff.corpus.folder import read_corpus, read_finding
from lowerdiff.corpus.store import Store
from support.findings import SOURCE, finding, miscompile


@pytest.fixture
def store(tmp_path):
    return Store.create(tmp_path / "out put")


def edit_record(folder, **changes):
    path = folder / "finding.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_finding_comes_back_as_it_went_in(store):
    found = miscompile()
    assert store.add(found)
    assert read_finding(store.folder(found.id)) == store.load(found.id) == found
    assert {path.name for path in store.folder(found.id).iterdir()} == {
        "finding.json", "repro.hip", "inputs.json", "outputs.json", "classic.ll", "cir.ll",
    }  # fmt: skip


def test_the_best_repro_wins_in_any_order(tmp_path):
    repros = [
        finding(source="int a;\n"),
        finding(source="int longer;\n", reduced=True),
        finding(source="int bb;\n", reduced=True),
        finding(source="int aa;\n", reduced=True),
    ]
    for number, order in enumerate(itertools.permutations(repros)):
        store = Store.create(tmp_path / str(number))
        for each in order:
            store.add(each, sync=False)
        assert store.load(repros[0].id) == repros[3]


def test_files_saved_on_windows_load_the_same(store):
    store.add(found := miscompile())
    for path in store.folder(found.id).iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert store.load(found.id) == found


def test_listing_reads_only_records(store):
    store.add(found := miscompile())
    (store.folder(found.id) / "inputs.json").unlink()
    assert [entry.record.cause for entry in store.entries()] == [found.cause]
    with pytest.raises(LowerdiffError, match=r"inputs\.json: No such file"):
        store.load(found.id)


def test_a_corpus_is_any_folder_of_findings(store, tmp_path):
    store.add(first := finding("a"))
    store.add(second := finding("b"))
    store.folder(second.id).rename(tmp_path / "a readable name")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [entry.id for entry in read_corpus(tmp_path)] == [second.id, first.id]
    assert [entry.id for entry in read_corpus(store.folder(first.id))] == [first.id]
    (store.folder(first.id) / "finding.json").unlink()
    with pytest.raises(LowerdiffError, match=r"finding\.json"):
        read_corpus(tmp_path)


def test_a_damaged_finding_is_named_and_can_be_replaced(store):
    store.add(found := finding(reduced=True))
    (store.folder(found.id) / "repro.hip").write_text("")
    with pytest.raises(LowerdiffError, match=r"repro\.hip is damaged"):
        store.load(found.id)
    assert store.add(finding())


def test_a_newer_format_is_neither_read_nor_replaced(store):
    store.add(found := finding())
    edit_record(store.folder(found.id), format=FORMAT + 1, case="reshaped")
    for action in (store.entries, lambda: store.add(finding(reduced=True))):
        with pytest.raises(LowerdiffError, match=rf"format {FORMAT + 1}.*upgrade"):
            action()


@pytest.mark.parametrize("change", [{"id": "../../x"}, {"ir": {"cir": "../../../outside"}}])
def test_a_record_cannot_name_a_file_outside(store, change):
    store.add(found := finding())
    edit_record(store.folder(found.id), **change)
    with pytest.raises(LowerdiffError, match="damaged"):
        read_finding(store.folder(found.id))


def test_links_and_pipes_are_refused(store, tmp_path):
    store.add(found := finding())
    repro = store.folder(found.id) / "repro.hip"
    repro.rename(tmp_path / "outside")
    repro.symlink_to(tmp_path / "outside")
    with pytest.raises(LowerdiffError, match="is a link"):
        store.load(found.id)
    repro.unlink()
    os.mkfifo(repro)
    with pytest.raises(LowerdiffError, match="not a plain file"):
        store.load(found.id)
    store.runs.rmdir()
    store.runs.symlink_to(tmp_path)
    with pytest.raises(LowerdiffError, match="is a link"):
        Store.create(store.root)


def test_a_folder_that_cannot_be_written_is_refused_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(LowerdiffError, match="cannot write to"):
        Store.create(tmp_path / "file" / "out")


def test_a_full_disk_leaves_the_stored_repro(store, monkeypatch):
    store.add(old := finding())

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(LowerdiffError, match="No space left"):
        store.add(finding(reduced=True))
    assert store.load(old.id) == old
    assert not list(store.root.rglob("*draft*"))


@pytest.mark.parametrize("step", range(5))
def test_sigkill_at_each_step_of_a_replacement_loses_nothing(store, step):
    store.add(old := finding())
    new = finding(source="int a;\n", reduced=True)
    if (child := os.fork()) == 0:
        steps = itertools.count()

        def fatal(function):
            def call(*arguments, **options):
                if next(steps) == step:
                    os.kill(os.getpid(), signal.SIGKILL)
                return function(*arguments, **options)

            return call

        try:
            os.fsync, os.rename, os.unlink = map(fatal, (os.fsync, os.rename, os.unlink))
            store.add(new)
        finally:
            os._exit(0)
    assert os.WIFSIGNALED(os.waitpid(child, 0)[1])
    assert Store.open(store.root).load(old.id) in (old, new)
    Store.create(store.root)
    assert read_finding(store.folder(old.id)) in (old, new)
    assert not list(store.root.rglob("*draft*"))


def test_a_reader_never_sees_half_of_a_replacement(store):
    repros = [finding(source=SOURCE + " " * size, detail=str(size)) for size in range(60, 0, -1)]
    store.add(repros[0])

    def write(share):
        for each in share:
            Store(store.root).add(each, sync=False)

    writers = [threading.Thread(target=write, args=[repros[start::2]]) for start in (0, 1)]
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers):
        assert store.load(repros[0].id) in repros
    assert store.load(repros[0].id) == repros[-1]


@given(st.sampled_from(["finding.json", "inputs.json", "outputs.json"]), st.data())
def test_damage_gives_a_message_and_never_a_traceback(name, data):
    with tempfile.TemporaryDirectory() as root:
        store = Store.create(Path(root))
        store.add(found := miscompile(lanes=8), sync=False)
        path = store.folder(found.id) / name
        text = path.read_bytes()
        start = data.draw(st.integers(0, len(text)))
        end = start + data.draw(st.integers(0, 40))
        path.write_bytes(text[:start] + data.draw(st.binary(max_size=4)) + text[end:])
        try:
            assert store.load(found.id).case.source == SOURCE
        except LowerdiffError as error:
            assert root in str(error)
