"""Let a test use samples without touching them."""

import shutil


def copy_here(samples, made_in, here):
    """Samples name their scenario and their outputs by the directory that they were `made_in`."""
    shutil.copytree(samples, here, dirs_exist_ok=True)
    for path in here.rglob("*.json*"):
        path.write_text(path.read_text().replace(made_in, str(here)))
