"""Self-contained pages. Templates are named from `sweeper/`, and extend pages/page.html."""

from sweeper.pages.pages import embedded_json, render

__all__ = ["embedded_json", "render"]
