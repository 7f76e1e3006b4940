"""A module for each command. It parses its arguments, calls a package, and hands over to a view."""
