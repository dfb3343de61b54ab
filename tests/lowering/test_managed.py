"""Publishing a managed toolchain. `make test` begins with the real download."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.lowering import managed
from lowerdiff.lowering.managed import Component


@pytest.fixture
def toolchains(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERDIFF_CACHE", str(tmp_path))
    return tmp_path / "toolchains"


@pytest.fixture
def no_download(monkeypatch):
    """These tests are of what happens round the download."""
    monkeypatch.setattr(managed, "open_debian", lambda folder, *_: folder.mkdir())


def test_an_interrupted_install_leaves_nothing_installed(toolchains, no_download):
    def interrupted(_, root):
        (root / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Component("tool", ["sid"], interrupted).install("mirror")
    assert Component("tool", ["sid"], interrupted).installed() is None
    assert [path.name for path in toolchains.iterdir() if path.is_dir()] == []


def test_what_a_killed_install_left_is_cleared_away(toolchains, no_download):
    (toolchains / "tool-killed").mkdir(parents=True)
    root = Component("tool", ["sid"], lambda _, root: (root / "whole").touch()).install("mirror")
    assert (root / "whole").exists()
    assert not (toolchains / "tool-killed").exists()


def test_concurrent_installs_download_once(toolchains, no_download):
    filled = []
    component = Component("tool", ["sid"], lambda _, root: filled.append(root))
    with ThreadPoolExecutor(4) as threads:
        roots = set(threads.map(component.install, ["mirror"] * 4))
    assert roots == set(filled)
    assert len(filled) == 1


def test_a_mirror_that_cannot_be_reached_is_named(toolchains, tmp_path):
    with pytest.raises(LowerdiffError, match=r"cannot download the toolchain: .*nowhere"):
        Component("tool", ["sid"], print).install(f"file://{tmp_path}/nowhere")
    assert not (toolchains / "tool").exists()
