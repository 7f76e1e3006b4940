"""Text as people type, save and read it. Nothing here knows what a sweep is."""
