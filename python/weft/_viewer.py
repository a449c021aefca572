"""The viewer, which the package's own `weft` command serves."""
import atexit
import html
import subprocess
import tempfile
from pathlib import Path

from ._errors import InputError, UsageError

PROGRAM = Path(__file__).with_name("bin") / "weft"
EXIT_USAGE = 2


class Viewer:
    """A running `weft view`."""

    url: str

    def __init__(self, words: list[bytes], folder: str) -> None:
        with tempfile.TemporaryFile() as said:
            # In a session of its own, so that the Ctrl-C that stops a notebook's cell does not end it.
            self._process = subprocess.Popen([PROGRAM, "view", *words], stdin=subprocess.DEVNULL,
                                             stdout=subprocess.PIPE,
                                             stderr=said, text=True, start_new_session=True, cwd=folder)
            atexit.register(self.close)
            assert self._process.stdout
            try:
                self.url = self._process.stdout.readline().strip()
            except BaseException:
                self.close()
                raise
            if not self.url:
                kind = UsageError if self._process.wait() == EXIT_USAGE else InputError
                self.close()
                said.seek(0)
                raise kind(said.read().decode(errors="replace").strip().rpartition("weft: ")[2])

    def close(self) -> None:
        """Stops serving."""
        atexit.unregister(self.close)
        self._process.terminate()
        self._process.wait()
        if self._process.stdout:
            self._process.stdout.close()

    def __enter__(self) -> "Viewer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<weft.Viewer at {self.url}>"

    def _repr_html_(self) -> str:
        return f'<a href="{html.escape(self.url)}" target="_blank">Open the trace in Weft</a>'
