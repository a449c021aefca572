#!/usr/bin/env python3
"""Plays the users of a service and the backend behind it, on loopback, and prints the users' latencies.

The two sides meet in $CASE_DIR: this script puts its backend's port in `downstream`, and the service its own in `port`.
"""
import argparse
import asyncio
import collections
import os
import pathlib
import random
import time

HOST = "127.0.0.1"
SLUGS = ["moby-dick", "emma", "the-silver-road", "north-harbour", "winter-garden", "old-town", "dune", "river-side"]
WORDS = ["river", "winter", "garden", "silver", "harbour", "night"]

Route = collections.namedtuple("Route", "weight method target body")


def parse_route(text):
    """Reads 'WEIGHT METHOD TARGET [BODY]'. Target and body may hold <id>, <slug> and <word>."""
    weight, method, target, *body = text.split(" ", 3)
    return Route(int(weight), method, target, "".join(body))


def parse_rule(text):
    prefix, number = text.split("=")
    return prefix, int(number)


def fill(template, rng):
    template = template.replace("<id>", str(rng.randint(1, 900)))
    return template.replace("<slug>", rng.choice(SLUGS)).replace("<word>", rng.choice(WORDS))


async def read_message(reader):
    """Consumes one HTTP message and returns the words of its first line."""
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    headers = dict(line.lower().split(": ", 1) for line in lines)
    if headers.get("transfer-encoding") == "chunked":
        size = None
        while size != 0:
            size = int(await reader.readline(), 16)
            await reader.readexactly(size + 2)
    else:
        await reader.readexactly(int(headers.get("content-length", 0)))
    return first.split()


class Backend:
    """Answers every path with a number, after 2 ms unless a rule says otherwise."""

    def __init__(self, slow, flaky):
        self.slow = slow
        self.flaky = flaky
        self.rng = random.Random(7)

    async def serve(self, reader, writer):
        try:
            while True:
                path = (await read_message(reader))[1]
                delay_ms = next((ms for prefix, ms in self.slow if path.startswith(prefix)), 2)
                percent = next((share for prefix, share in self.flaky if path.startswith(prefix)), 0)
                await asyncio.sleep(delay_ms / 1000)
                status = "503 Service Unavailable" if self.rng.randrange(100) < percent else "200 OK"
                writer.write(f"HTTP/1.1 {status}\r\nContent-Length: 1\r\n\r\n7".encode())
        except (asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
            writer.close()


class Client:
    """One keep-alive connection to the service."""

    def __init__(self, port, seed):
        self.port = port
        self.rng = random.Random(seed)

    async def __aenter__(self):
        self.reader, self.writer = await asyncio.open_connection(HOST, self.port)
        return self

    async def __aexit__(self, *_):
        self.writer.close()

    async def send(self, route):
        """Returns the latency in milliseconds."""
        body = fill(route.body, self.rng)
        lines = [f"{route.method} {fill(route.target, self.rng)} HTTP/1.1", f"Host: {HOST}"]
        if route.method == "POST":
            lines += ["Content-Type: application/json", f"Content-Length: {len(body)}"]
        began = time.monotonic()
        self.writer.write("\r\n".join(lines + ["", body]).encode())
        status = (await asyncio.wait_for(read_message(self.reader), 30))[1]
        if not status.startswith("2"):
            raise RuntimeError(f"{lines[0]} answered {status}")
        return (time.monotonic() - began) * 1000


async def play_user(port, seed, options, deadline, samples):
    weights = [route.weight for route in options.routes]
    pause = options.pause_ms / 1000
    async with Client(port, seed) as client:
        await asyncio.sleep(client.rng.uniform(0, pause))
        while time.monotonic() < deadline:
            route = client.rng.choices(options.routes, weights)[0]
            samples[f"{route.method} {route.target}"].append(await client.send(route))
            await asyncio.sleep(pause * client.rng.uniform(0.6, 1.4))


async def wait_for_port(path):
    for _ in range(6000):
        if path.exists():
            return int(path.read_text())
        await asyncio.sleep(0.01)
    raise SystemExit("the service did not start within a minute")


def summarize(values):
    ordered = sorted(values)
    count = len(ordered)
    return f"n={count}\tp50_ms={ordered[count // 2]:.1f}\tp99_ms={ordered[count * 99 // 100]:.1f}"


async def run(options):
    folder = pathlib.Path(os.environ["CASE_DIR"])
    server = await asyncio.start_server(Backend(options.slow, options.flaky).serve, HOST, 0)
    draft = folder / "downstream.new"
    draft.write_text(str(server.sockets[0].getsockname()[1]))
    draft.replace(folder / "downstream")

    began = time.monotonic()
    port = await wait_for_port(folder / "port")
    startup = time.monotonic() - began

    samples = collections.defaultdict(list)
    async with Client(port, -1) as control:
        try:
            # One unmeasured request to each route pays for the JIT.
            for route in options.routes:
                await control.send(route)
            began = time.monotonic()
            deadline = began + options.seconds
            await asyncio.gather(*(play_user(port, n, options, deadline, samples) for n in range(options.users)))
            elapsed = time.monotonic() - began
        finally:
            await control.send(Route(0, "POST", "/admin/stop", ""))

    everything = [value for values in samples.values() for value in values]
    print(f"all\t{summarize(everything)}\trps={len(everything) / elapsed:.0f}\tstartup_s={startup:.2f}")
    for name in sorted(samples):
        print(f"{name}\t{summarize(samples[name])}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--users", type=int, default=30)
    parser.add_argument("--pause-ms", type=float, default=100)
    parser.add_argument("--slow", type=parse_rule, action="append", default=[], metavar="PREFIX=MS")
    parser.add_argument("--flaky", type=parse_rule, action="append", default=[], metavar="PREFIX=PERCENT")
    parser.add_argument("routes", type=parse_route, nargs="+", metavar="'WEIGHT METHOD TARGET [BODY]'")
    asyncio.run(run(parser.parse_args()))


if __name__ == "__main__":
    main()
