import pytest

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.corpus.known import accept, read_known
from lowerdiff.corpus.store import Store
from support.findings import finding

GOOD = '# ours\n[[issue]]\npattern = "float[38]"\nnote = "soon"\n'


def test_issues_match_by_id_or_pattern(tmp_path):
    listed = finding("listed")
    (path := tmp_path / "known.toml").write_text(
        f'{GOOD}[[issue]]\nid = "{listed.id}"\nlink = "L"\n[[issue]]\npattern = "^hang-"\n'
    )
    known = read_known(path)
    assert known.match(listed).link == "L"
    assert known.match(finding("a float3 load")).note == "soon"
    assert known.match(finding(kind="hang"))
    assert not known.match(finding("a float4 load"))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ('[[issue]]\nid = "unclosed\n', ":6: "),
        ('[[issue]]\nid = "crash-0123456789"\nlnik = "x"\n', ":7: issue 2: .*`lnik`"),
        ('[[issue]]\nnote = "x"\n', ":5: issue 2: give either"),
        ("[[issue]]\n\nid = 7\n", ":7: issue 2: Expected `str`"),
        ('[[issue]]\nid = "CIR: a title"\n', ":6: .*ids look like"),
        ('[[issue]]\npattern = "?: on"\n', ":6: .*not a regular expression"),
        ('[[issue]]\npattern = "a|"\n', ":6: .*would hide every finding"),
        ('[[issues]]\npattern = "a"\n', ":5: found `issues`"),
    ],
)
def test_a_mistake_is_given_with_its_line(tmp_path, mistake, message):
    (path := tmp_path / "known.toml").write_text(GOOD + mistake)
    with pytest.raises(LowerdiffError, match=r"known\.toml" + message):
        read_known(path)


@pytest.mark.parametrize(
    "before", ["", GOOD, GOOD.rstrip(), "\ufeff" + GOOD.replace("\n", "\r\n")], ids=repr
)
def test_accepting_appends_and_keeps_the_repro(tmp_path, before):
    store = Store.create(tmp_path / "out")
    store.add(found := finding(title='CIR: "quotes" \\ and\n[[issue]] é'))
    (path := tmp_path / "known.toml").write_bytes(before.encode())
    assert [entry.id for entry in accept(path, store.entries(), link="L")] == [found.id]
    assert accept(path, store.entries()) == []
    assert path.read_bytes().startswith(before.encode())
    known = read_known(path)
    assert (known.match(found).note, known.match(found).link) == (found.cause.title, "L")
    assert [entry.load() for entry in known.repros] == [found]
