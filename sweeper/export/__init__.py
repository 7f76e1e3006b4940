"""The results in other formats, one module for each."""
