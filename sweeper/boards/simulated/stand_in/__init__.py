"""The profiler on a simulated board, and the faults that it suffers there.

It is copied to each such board and started once for each attempt, so it imports nothing from the
rest of sweeper, and only a little of the standard library.
"""
