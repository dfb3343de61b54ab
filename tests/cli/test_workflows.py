"""The shell steps of the example workflows, with artifacts moved about as the actions move them."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from support import faults
from support.commands import LOWERDIFF, failing

WORKFLOWS = Path(__file__).parents[2] / "examples" / "github"
QUICK = "--shape call --cases 8 --jobs 1 --no-reduce"


def steps(workflow, job):
    """But for those that build or fetch clang, or install lowerdiff."""
    text = (WORKFLOWS / workflow).read_text().replace("--path all", QUICK)
    text = text.replace("${{ matrix.shard }}", "1").replace("${{ strategy.job-total }}", "1")
    return [
        step
        for step in yaml.safe_load(text)["jobs"][job]["steps"]
        if step.get("if") != "vars.LLVM_REF" and not re.match("Build|Install", step.get("name", ""))
    ]


def copy(source, destination):
    if source.is_dir():
        shutil.copytree(source, destination, dirs_exist_ok=True)
    elif source.exists():
        destination.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, destination)


def run_job(steps, workspace, artifacts, cache, **environment):
    """The exit status of the first step that fails, or 0."""
    (workspace / ".venv/bin").mkdir(parents=True)
    (workspace / ".venv/bin/lowerdiff").symlink_to(LOWERDIFF)
    environment = os.environ | environment | {"GITHUB_STEP_SUMMARY": str(workspace / "summary")}
    status = 0
    for step in steps:
        if status and "!cancelled()" not in step.get("if", ""):
            continue
        given = step.get("with", {})
        path = workspace / given.get("path", ".")
        match step.get("uses", "").removeprefix("actions/").partition("@")[0]:
            case "":
                done = subprocess.run(["sh", "-ec", step["run"]], cwd=workspace, env=environment)
                status = status or done.returncode
            case "upload-artifact":
                copy(path, artifacts / given["name"])
            case "download-artifact":
                found = list(artifacts.glob(given.get("pattern") or given["name"]))
                flat = len(found) == 1 or given.get("merge-multiple")
                for artifact in found:
                    copy(artifact, path if flat else path / artifact.name)
            case "cache/restore":
                copy(cache, path)
            case "cache/save":
                copy(path, cache)
    return status


@pytest.fixture(scope="module")
def sound(tmp_path_factory, clang):
    return faults.faulty_clang(
        tmp_path_factory.mktemp("sound"), clang, faults.CLASSIC_ON_BOTH_SIDES
    )


@pytest.fixture(scope="module")
def wrong(tmp_path_factory, clang):
    fault = faults.CHANGE_DMASK.on_classic()
    return faults.faulty_clang(tmp_path_factory.mktemp("wrong"), clang, fault)


def test_each_night_has_its_own_status_and_keeps_the_history(tmp_path, sound, wrong):
    cache = tmp_path / "cache"

    def night(number, compiler):
        home = tmp_path / f"night{number}"
        environment = {"LOWERDIFF_CLANG": str(compiler), "GITHUB_RUN_NUMBER": str(number)}
        statuses = [
            run_job(steps("nightly.yml", job), home / job, home / "artifacts", cache, **environment)
            for job in ("corpus", "fuzz", "report")
        ]
        return statuses[-1]

    assert night(1, wrong) == 1
    found = {each["id"] for each in failing(json.loads((cache / "report.json").read_text()))}
    assert night(2, sound) == 0
    assert (tmp_path / "night2/report/summary").read_text() == (cache / "report.md").read_text()
    assert len(list(cache.glob("runs/*.json"))) == 2
    assert found <= {folder.name for folder in cache.glob("findings/*")}
    assert night(3, tmp_path / "no-clang") != 0


def test_the_gate_fails_on_what_the_base_lacks(tmp_path, sound, wrong):
    workspace = tmp_path / "workspace"
    for build, compiler in {"build": wrong, "base": sound}.items():
        (workspace / build / "bin").mkdir(parents=True)
        (workspace / build / "bin/clang").symlink_to(compiler)
    (workspace / "pyproject.toml").write_text("[tool.lowerdiff]\nseed = 1\n")
    assert run_job(steps("pull-request.yml", "gate"), workspace, tmp_path, None) == 1
    assert (workspace / "summary").read_text() == (tmp_path / "report/report.md").read_text()
