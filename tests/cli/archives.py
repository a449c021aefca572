"""Packs bytes as users do."""
import io
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path


def filtered(content, *command):
    return subprocess.run(command, input=content, capture_output=True, check=True).stdout


def zstd(content):
    return filtered(content, "zstd", "-c")


def lz4(content):
    return filtered(content, "lz4", "-c", "-B4")


def packed_by(command, **members):
    """Runs a command, such as `zip ARCHIVE`, in a folder that has the members, with their names after it."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in members.items():
            Path(folder, name).write_bytes(content)
        words = command.replace("ARCHIVE", "packed.out").split()
        subprocess.run([*words, *members], cwd=folder, capture_output=True, check=True)
        return Path(folder, "packed.out").read_bytes()


def seven_zipped(**members):
    return packed_by("7zz a -t7z ARCHIVE", **members)


def zipped(**members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(**members):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()
