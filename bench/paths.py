"""What `--path all` saves over a run of each path."""

import tempfile

from .meter import lowerdiff

PATHS = ("cir", "gisel", "opt")


def measure(quick: bool) -> list[tuple[str, str]]:
    cases = 128 if quick else 512

    def run(path: str, count: int) -> float:
        with tempfile.TemporaryDirectory() as out:
            options = ["--seed", 5301, "--cases", count, "--no-reduce", "--exit-zero"]
            return lowerdiff("run", "--path", path, "--out", out, *options).cpu

    for path in PATHS[:2]:
        run(path, 1)  # calibrates
    apart = {path: run(path, cases) for path in PATHS}
    together = run("all", cases)
    return [
        *(
            (f"--path {path}", f"{1000 * cpu / cases:.0f} ms a kernel")
            for path, cpu in apart.items()
        ),
        ("--path all", f"{1000 * together / cases:.0f} ms a kernel"),
        ("all, against the three apart", f"{together / sum(apart.values()):.0%}"),
    ]
