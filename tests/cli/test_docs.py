"""Run the `lowerdiff` lines of each page's `sh` blocks, in order. `text` blocks are not run."""

import re
import shlex
from pathlib import Path

import pytest

from support.commands import lowerdiff

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = "".join(blocks).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("lowerdiff ")]


@pytest.mark.parametrize(
    "page", list(filter(commands, PAGES)), ids=lambda page: str(page.relative_to(ROOT))
)
def test_the_commands_work(page, tmp_path):
    for folder in ("tests", "corpus"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    for arguments in commands(page):
        done = lowerdiff(*arguments, cwd=tmp_path)
        assert done.returncode == 0, f"{arguments}\n{done.stdout}{done.stderr}"


def test_the_options_that_the_pages_name_exist():
    from typer.main import get_command

    from lowerdiff.cli.app import app

    group = get_command(app)
    everything = {**group.commands, "toolchain": group.commands["toolchain"].commands["install"]}
    for page in PAGES:
        for name, rest in re.findall(r"\blowerdiff (\w+) ([^`\n]*)", page.read_text()):
            if name in everything:
                options = {each for param in everything[name].params for each in param.opts}
                named = set(re.findall(r"(?<!\S)--[\w-]+", rest.partition(" -- ")[0]))
                assert named <= options, f"{page.name}: {name} {rest}"


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
