"""The life cycle of one sweep: its attempts on a board, through freezes and resets."""
