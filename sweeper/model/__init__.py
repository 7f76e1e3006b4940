"""The nouns that every other package speaks of. Nothing here reads or writes."""
