"""The first code to run on the board: it makes a package of the sources that came with it."""

import importlib
import importlib.util
import sys
from typing import Any, Dict

PACKAGE = "agent"


class Importer:
    def __init__(self, sources: Dict[str, str]) -> None:
        self._sources = sources

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name.partition(".")[0] != PACKAGE:
            return None
        return importlib.util.spec_from_loader(name, self, is_package=name == PACKAGE)  # type: ignore[arg-type]

    def create_module(self, spec: Any) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        path = module.__name__.replace(".", "/") + ".py"
        exec(compile(self.get_source(module.__name__), path, "exec"), vars(module))

    def get_source(self, name: str) -> str:
        """Tracebacks take their lines from here."""
        return self._sources[name.partition(".")[2] or "__init__"]


def start(sources: Dict[str, str]) -> None:
    sys.meta_path.insert(0, Importer(sources))
    importlib.import_module(PACKAGE + ".server").main(sources)
