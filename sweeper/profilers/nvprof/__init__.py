"""nvprof: metrics and events on Nano, TX1, TX2, and Xavier under JetPack 4."""
