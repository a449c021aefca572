"""Lays the Python package out with this build's library and program, as its wheel has them."""
import functools
import shutil
from pathlib import Path

import pytest

from harness import BUILD, IS_SANITIZED, ROOT
from programs import FOLDER


@functools.cache
def package_folder():
    if IS_SANITIZED:
        pytest.skip("Python cannot load a library that needs a sanitizer", allow_module_level=True)
    package = Path(shutil.copytree(ROOT / "python/weft", Path(FOLDER.name, "python/weft")))
    (package / "bin").mkdir()
    (package / "libweft.so").symlink_to(BUILD / "libweft.so")
    (package / "bin/weft").symlink_to(BUILD / "weft")
    return package.parent
