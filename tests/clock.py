class FakeClock:
    """Time passes only while someone sleeps."""

    def __init__(self):
        self.now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += max(seconds, 1e-6)  # Less could be lost to rounding, for ever.
