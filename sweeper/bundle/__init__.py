"""A bug report that someone else can reproduce: written by `repro`, and read by `replay`."""
