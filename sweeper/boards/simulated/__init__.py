"""A Jetson made of files and of stand-ins for its profilers, for the demo and for tests."""
