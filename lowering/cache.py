"""Where lowerdiff keeps what it can fetch or work out again."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(
        os.environ.get("LOWERDIFF_CACHE") or platformdirs.user_cache_dir("lowerdiff")
    ).absolute()
