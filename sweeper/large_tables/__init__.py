"""Keep, sort and count more rows than fit in a small board's memory."""
