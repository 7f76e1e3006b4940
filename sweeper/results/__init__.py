"""Reading sweeps: their values, verdicts and tables, and importing and merging them."""
