"""A worker that is slow to load its toolchain. Whole runs on a cluster are in cli/test_run.py."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from distributed import Client, LocalCluster

from lowerdiff.corpus.settings import Settings
from lowerdiff.fuzz.families import load_family
from lowerdiff.fuzz.workers.cluster import DaskExecutor
from support.commands import script, wait_for


def test_a_worker_answers_while_its_compiler_is_checked(tmp_path, clang):
    asked, released = tmp_path / "asked", tmp_path / "released"
    slow = script(
        tmp_path / "clang",
        f'touch "{asked}"; until [ -e "{released}" ]; do sleep 0.05; done\n'
        f'exec "{clang.path}" "$@"',
    )
    compiler = load_family(Settings(clang=clang.path, device="emulator")).compiler
    settings = Settings(clang=str(slow), device="emulator")
    with (
        LocalCluster(n_workers=1, processes=False, dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as client,
        ThreadPoolExecutor(1) as thread,
    ):
        opening = thread.submit(DaskExecutor, cluster.scheduler_address, settings, compiler)
        wait_for(asked.exists)
        try:
            assert client.submit(abs, -1).result() == 1
            assert not opening.done()
        finally:
            released.touch()
        with closing(opening.result()) as executor:
            assert executor.submit(abs, -2).result() == 2
