"""A disk that fails, for this process only."""

import os

from sweeper import durable


class Disk:
    """Every durable write fails from the first that `breaks_at` picks, until it is mended."""

    def __init__(self, monkeypatch):
        self._errno, self._picks, self._stays, self._is_broken = 0, None, True, False
        for name in ("replacing", "append", "make_directory"):
            monkeypatch.setattr(durable, name, self._guarded(getattr(durable, name)))

    def breaks_at(self, errno, picks, stays=True):
        self._errno, self._picks, self._stays = errno, picks, stays

    def mend(self):
        self._picks, self._is_broken = None, False

    def _guarded(self, write):
        def guarded(path, *more, **named):
            is_picked = bool(self._picks and self._picks(path))
            self._is_broken = self._is_broken or (is_picked and self._stays)
            if is_picked or self._is_broken:
                raise OSError(self._errno, os.strerror(self._errno), str(path))
            return write(path, *more, **named)

        return guarded
