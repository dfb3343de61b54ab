"""Write every report into the output folder."""

from pathlib import Path

from ..corpus.files import write_atomically
from ..corpus.store import Store
from . import json_report, junit, markdown, page
from .summary import Summary

RENDERERS = {
    "report.json": json_report.render,
    "report.xml": junit.render,
    "report.md": markdown.render,
    "report.html": page.render,
}


def publish(summary: Summary, store: Store) -> Path:
    """Returns the page."""
    for name, render in RENDERERS.items():
        write_atomically(store.root / name, render(summary))
    return store.root / "report.html"
