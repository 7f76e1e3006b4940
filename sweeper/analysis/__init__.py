"""The questions that people sweep for: where the time went, and how the bytes moved."""
