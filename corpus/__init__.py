"""What a case and a finding are, and how they are stored."""

from pathlib import Path

# Here and not in `store`, which `--help` and the pytest plugin would have to load.
DEFAULT_OUT = Path("lowerdiff-out")
