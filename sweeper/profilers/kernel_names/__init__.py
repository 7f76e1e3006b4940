"""Kernel names as each tool prints or mangles them, and the filters that choose among them."""
