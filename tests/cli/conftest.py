import pytest

pytest.register_assert_rewrite("harness", "exports")


@pytest.fixture
def save(tmp_path):
    """Writes bytes, or a trace under construction, to a file that has no telling name."""
    def write(content, name="input"):
        path = tmp_path / name
        path.write_bytes(bytes(content))
        return path
    return write
