"""The code that runs on the board, whether that is this machine or one reached over SSH.

It is sent as source at each connection, so it keeps to the standard library of Python 3.5 and
imports nothing from the rest of sweeper. It reports facts; the host decides what they mean.
"""
