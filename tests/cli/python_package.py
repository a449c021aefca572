"""Lays the Python package out with this build's library and program, as its wheel has them."""
import functools
import shutil
from pathlib import Path

from harness import BUILD, ROOT
from programs import FOLDER


@functools.cache
def package_folder():
    package = Path(shutil.copytree(ROOT / "python/weft", Path(FOLDER.name, "python/weft")))
    (package / "bin").mkdir()
    (package / "libweft.so").symlink_to(BUILD / "libweft.so")
    (package / "bin/weft").symlink_to(BUILD / "weft")
    return package.parent
