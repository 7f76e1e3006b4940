"""A sweep's directory, the records in its journal, and the history that they add up to."""
