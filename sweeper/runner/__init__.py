"""The life cycle of one sweep: its attempts on a board, through freezes and resets."""

import logging

# Outside a sweep, as in `doctor`, the log goes nowhere.
logging.getLogger("sweeper").addHandler(logging.NullHandler())
