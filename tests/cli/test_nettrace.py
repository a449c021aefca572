"""Format 6 of EventPipe's files, which hold many processes."""
import pytest

from harness import health, query
from nettrace import format_6

OWNERS = "select upid, utid from event join thread using (utid)"


@pytest.mark.parametrize("between, second", [([("remove", 1)], 1), ([], 0)])
def test_a_tid_that_comes_back_after_its_removal_is_a_new_thread(save, between, second):
    path = save(format_6(("thread", 1, 7, 8), ("Work", 1, 10), *between, ("thread", 2, 7, 8), ("Work", 2, 20),
                         ("Work", 2, 30)))
    assert (query(path, OWNERS), health(path)) == ([(0, 0), (0, second), (0, second)], {})


@pytest.mark.parametrize("first, second",
                         [("ProcessCreate", 1), ("ExistingProcess", 1), ("ProcessExit", 1), ("Work", 0)])
def test_a_pid_that_starts_again_is_a_new_process(save, first, second):
    path = save(format_6(("thread", 1, 7, 7), (first, 1, 10), ("ProcessCreate", 1, 20), ("Work", 1, 30)))
    assert query(path, OWNERS) == [(0, 0), (second, second), (second, second)]
