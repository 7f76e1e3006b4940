"""Self-contained pages. Templates are named from `sweeper/`, and extend pages/page.html."""
