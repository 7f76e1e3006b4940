"""What the profilers' parsers share: lines, cells, numbers, units and messages."""
