"""Numbers for what the simulation does not model."""

import zlib


def fraction(*seeds: object) -> float:
    """Return a number above 0 and up to 1, which these seeds give in every process."""
    return (zlib.crc32(repr(seeds).encode()) % 1000 + 1) / 1000
