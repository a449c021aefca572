"""Made-up traces of awkward shapes. Each function writes one whose awkward measure is `size`."""
from collections.abc import Callable, Iterator


def slice_line(name: str, tid: int, ts: int, dur: int) -> str:
    return f'{{"ph":"X","name":"{name}","pid":1,"tid":{tid},"ts":{ts},"dur":{dur}}},\n'


def threads(size: int) -> Iterator[str]:
    yield "["
    for i in range(8 * size):
        yield slice_line(f"job {i % 50}", 1 + i % size, 10 * i, 5 + i % 7)


def names(size: int) -> Iterator[str]:
    yield "["
    for i in range(size):
        yield slice_line(f"request {i * 2654435761 % 2**32:x}", 1 + i % 4, 10 * i, 5 + i % 31)


def deep_slices(size: int) -> Iterator[str]:
    yield "["
    for turn in range(80):
        for depth in range(size):
            yield slice_line(f"call {depth % 100}", 1, 2 * turn * size + depth, 2 * (size - depth) - 1)


def functions(size: int) -> Iterator[str]:
    for i in range(size):
        yield f"main;part_{i % 1000};function_{i * 2654435761 % 2**32:x} {1 + i % 9}\n"


def deep_stacks(size: int) -> Iterator[str]:
    for turn in range(100):
        yield ";".join([f"root_{turn}", *(f"call_{depth % 100}" for depth in range(size))]) + f" {1 + turn}\n"


def switches(cores: int, tasks: int, count: int) -> Iterator[str]:
    """As ftrace text. Task `t` runs on core `t % cores` only, and is woken by the one before it."""
    running = list(range(cores))
    yield "# tracer: nop\n"
    for i in range(count):
        core = i % cores
        old = running[core]
        new = running[core] = old + cores if old + cores < tasks else core
        start = f"w{old}-{100 + old} [{core:03}] d..2. {1 + i / 1e5:.6f}:"
        yield f"{start} sched_waking: comm=w{new} pid={100 + new} prio=120 target_cpu={core:03}\n"
        yield (f"{start} sched_switch: prev_comm=w{old} prev_pid={100 + old} prev_prio=120 prev_state=S ==> "
               f"next_comm=w{new} next_pid={100 + new} next_prio=120\n")


def switched_threads(size: int) -> Iterator[str]:
    return switches(4, size, 4 * size)


def cores(size: int) -> Iterator[str]:
    return switches(size, 4 * size, 1500 * size)


# The writer, its small size and its large one.
SHAPES: list[tuple[Callable[[int], Iterator[str]], int, int]] = [
    (threads, 10_000, 100_000), (switched_threads, 10_000, 100_000), (names, 100_000, 1_000_000),
    (functions, 100_000, 1_000_000), (deep_slices, 1000, 10_000), (deep_stacks, 1000, 10_000), (cores, 26, 256)]
