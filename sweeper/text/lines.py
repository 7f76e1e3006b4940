"""Text that has to fit one line of a table."""

import re

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def one_line(text: str) -> str:
    """Replace control characters, so that a text cannot start a new row or steer a terminal."""
    return _CONTROL_CHARACTERS.sub(" ", text)
