"""A Jetson made of files and a stand-in for nvprof, for the demo and for tests."""
