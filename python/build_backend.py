"""The build backend that pip calls. It builds the library and the program with CMake, and needs no other package.

WEFT_BUILD names a folder in which they are built already."""
import base64
import hashlib
import io
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
VERSION = re.findall(r"project\(weft VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
NAME = f"weft-{VERSION}"


def metadata() -> bytes:
    project = dict(re.findall(r'^([\w-]+) = "(.*)"', (ROOT / "pyproject.toml").read_text(), re.M))
    return (f"Metadata-Version: 2.1\nName: weft\nVersion: {VERSION}\nSummary: {project['description']}\nLicense: MIT\n"
            f"Requires-Python: {project['requires-python']}\nDescription-Content-Type: text/markdown\n\n"
            ).encode() + (ROOT / "docs/python.md").read_bytes()


def native_build() -> Path:
    if "WEFT_BUILD" in os.environ:
        return Path(os.environ["WEFT_BUILD"])
    build = ROOT / "build/for-python"
    try:
        subprocess.run(["cmake", "-S", ROOT, "-B", build, "-DWEFT_TESTS=OFF"], check=True)
        subprocess.run(["cmake", "--build", build, "-j", str(os.cpu_count()), "-t", "weft", "weft_shared"], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Weft cannot be built: {error}\nIt needs what `scripts/packages build viewer` installs or lists.")
    return build


def wheel_write(folder: Path, more: dict[str, bytes]) -> str:
    """Returns the wheel's name. `more` has further files, by their names in it."""
    build, about = native_build(), f"{NAME}.dist-info"
    tag = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
    programs = {"weft/libweft.so": build / "libweft.so", "weft/bin/weft": build / "weft"}
    sources = {f"weft/{path.name}": path for path in sorted(ROOT.glob("python/weft/*")) if path.is_file()}
    files = {name: path.read_bytes() for name, path in (sources | programs).items()} | more | {
        f"{about}/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{about}/METADATA": metadata(),
        f"{about}/WHEEL": f"Wheel-Version: 1.0\nGenerator: weft\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
        f"{about}/entry_points.txt": b"[console_scripts]\nweft = weft.__main__:main\n"}
    digests = {name: base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
               for name, content in files.items()}
    record = "".join(f"{name},sha256={digests[name]},{len(content)}\n" for name, content in files.items())
    with zipfile.ZipFile(folder / f"{NAME}-{tag}.whl", "w") as wheel:
        for name, content in [*files.items(), (f"{about}/RECORD", f"{record}{about}/RECORD,,\n".encode())]:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in programs else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return f"{NAME}-{tag}.whl"


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None) -> str:
    return wheel_write(Path(wheel_directory), {})


def build_sdist(sdist_directory: str, config_settings: Any = None) -> str:
    with tarfile.open(Path(sdist_directory, f"{NAME}.tar.gz"), "w:gz") as archive:
        for name in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
            archive.add(ROOT / name, f"{NAME}/{name}")
        about = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        about.size = len(metadata())
        archive.addfile(about, io.BytesIO(metadata()))
    return f"{NAME}.tar.gz"
