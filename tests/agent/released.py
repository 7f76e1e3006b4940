"""The agent of commit a84144a, whose keeper and boot unit a board may still be running.

The archive is the output of `git archive a84144a:sweeper/boards agent | gzip`.
"""

import tarfile
from pathlib import Path


def unpack(directory: Path) -> Path:
    """Makes the package `agent` in this directory, and returns the package's path."""
    package = directory / "agent"
    package.mkdir(parents=True)
    with tarfile.open(Path(__file__).with_name("agent-a84144a.tar.gz")) as archive:
        for member in archive:
            if member.isfile():
                (package / Path(member.name).name).write_bytes(archive.extractfile(member).read())
    return package
