"""Writes a wheel that brings its own libraries and their licences into that folder: make_wheel.py BUILD_FOLDER"""
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import build_backend


def licences(build: Path) -> dict[str, bytes]:
    """Those of the Debian packages that the program and the library load."""
    listing = subprocess.check_output(["ldd", build / "weft", build / "libweft.so"], text=True)
    owners = subprocess.check_output(["dpkg-query", "-S",
                                      *(f"*/{name}" for name in set(re.findall(r"(\S+) => /", listing)))],
                                     text=True)
    texts = {package: Path("/usr/share/doc", package, "copyright")
             for package in re.findall(r"^([^:\s]+):\w+: ", owners, re.M) if package != "libc6"}
    texts |= {"libiberty": Path("/usr/share/doc/libiberty-dev/copyright")}
    texts |= {path.name: path for path in Path("/usr/share/common-licenses").glob("[AGL]*-*")}
    return {f"{build_backend.NAME}.dist-info/licenses/{name}.txt": path.read_bytes() for name,
            path in sorted(texts.items())}


def main(build: Path) -> None:
    os.environ["WEFT_BUILD"] = str(build)
    tools = subprocess.check_output([build_backend.ROOT / "scripts/conda", "auditwheel"], text=True).strip()
    for old in build.glob("weft-*.whl"):
        old.unlink()
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, build_backend.wheel_write(Path(folder), licences(build)))
        done = subprocess.run([f"{tools}/auditwheel", "repair", "--strip", "-z", "4", "-w", build, plain], text=True,
                              env={**os.environ, "PATH": f"{os.environ['PATH']}:{tools}"}, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr)
    print(*build.glob("weft-*.whl"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
