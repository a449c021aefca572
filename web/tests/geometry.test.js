// What needs no browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { buildSync } from "esbuild";
import { ROOT } from "./harness.js";

const FILES = ["timeline/viewport", "timeline/layout", "parts/flame_layout", "format", "state", "table"];
const contents = FILES.map((file) => `export * from "./${file}";`).join("");
const [bundle] = buildSync({
  stdin: { contents, resolveDir: `${ROOT}/web/src` },
  bundle: true,
  format: "esm",
  write: false,
}).outputFiles;
const m = await import(`data:text/javascript,${encodeURIComponent(bundle.text)}`);

const EPOCH = 1700000000000000001n;
const WHOLE = { startNs: EPOCH, spanNs: 1000n };

test("times keep every nanosecond of an epoch", () => {
  assert.equal(m.timeToCssPx(WHOLE, 500, EPOCH + 3n), 1.5);
  assert.equal(m.cssPxToTime(WHOLE, 500, 1.5), EPOCH + 3n);
  assert.deepEqual(m.viewportOfKey(m.viewportKey(WHOLE)), WHOLE);
  assert.equal(m.viewportOfKey("1_x"), undefined);
  assert.equal(m.compareCells("9007199254740993", "9007199254740992"), 1);
});

test("a zoom keeps its anchor still, and no move leaves the trace", () => {
  const near = m.zoomed(WHOLE, 0.501, 0.2, WHOLE);
  assert.deepEqual(near, { startNs: EPOCH + 100n, spanNs: 500n });
  assert.deepEqual(m.panned(near, 5, WHOLE), { startNs: EPOCH + 500n, spanNs: 500n });
  assert.deepEqual(m.zoomed(near, 9, 1, WHOLE), WHOLE);
  assert.equal(m.zoomed({ startNs: EPOCH, spanNs: 20n }, 1.001, 0, WHOLE).spanNs, 21n);
});

test("ticks are round from the trace's start", () => {
  assert.deepEqual(m.ticks({ startNs: EPOCH + 130n, spanNs: 500n }, 300, EPOCH), {
    stepNs: 200n,
    timesNs: [EPOCH + 200n, EPOCH + 400n, EPOCH + 600n],
  });
  assert.equal(m.formatTime(1250000000n, 50000000n), "1.25s");
});

test("amounts and names read as in the terminal", () => {
  assert.deepEqual([999, 999600, 21900000].map(m.formatDur), ["999 ns", "1.00 ms", "21.9 ms"]);
  assert.deepEqual(
    ["A.B.List`1[C.D[E.F]].Add(int32)", "A.B..ctor()", "lib.so+0x1", "read file.txt (cold)"].map(m.shortName),
    ["List`1.Add", "B..ctor", "lib.so+0x1", "read file.txt (cold)"],
  );
  assert.deepEqual(
    ["A.B+<Pay>d__1.MoveNext()", "A.B+<>c+<<Map>b__2_1>d.MoveNext()", "A.B.<Map>g__Round|2_1(int32)"].map(m.shortName),
    ["B.Pay", "B.Map.lambda#2", "B.Map.Round"],
  );
});

test("the state goes through the URL whole", () => {
  const state = { ...m.stateOfHash(""), view: "sql", sql: "select '#&=%'\n+ é" };
  assert.deepEqual(m.stateOfHash(m.hashOfState(state)), state);
});

test("rows stack up, with pinned ones first", () => {
  const track = (utid, kind, depth) => ({ kind, name: "", upid: 0, utid, depth, bars: 10, running: 0 });
  const all = {
    tracks: [track(0, "slices", 3), track(1, "slices", 2), track(1, "states", 1)],
    processes: { 0: "app" },
    threads: { 0: { name: "worker", tid: "8", main: false }, 1: { name: "ui", tid: "7", main: true } },
  };
  const layout = (hash) => m.layoutOf(all, m.groupsOf(all), m.stateOfHash(hash));
  const rows = (hash) => layout(hash).rows.map(({ block, top, height }) => `${block?.title ?? "app"} ${top} ${height}`);
  assert.deepEqual(rows(""), ["app 0 26", "ui 26 54", "worker 80 60"]);
  assert.deepEqual(rows("pinned=t0&depths=t0:1&closed=t1"), ["worker 0 24", "app 24 26", "ui 50 36"]);
  assert.deepEqual(rows("filter=WORK"), rows("hidden=t1"));
  assert.equal(m.levelBox(layout(""), 30, 0, 2).y, 80 + 3 + 2 * 18 - 30);
  assert.equal(m.levelBox(layout("depths=t0:2"), 0, 0, 2), undefined);
});

test("a flame graph's children start at their parent", () => {
  const nodes = m.flameLayout(
    [
      [0, 10],
      [1, 6],
      [2, 1],
      [1, 3],
      [2, 3],
      [0, 5],
    ].map(([depth, weight]) => ({ name: "", depth, weight })),
  );
  assert.deepEqual(
    nodes.map(({ left }) => left),
    [0, 0, 0, 6, 6, 10],
  );
  assert.deepEqual([m.flameNodeAt(nodes, 2, 7), m.flameNodeAt(nodes, 2, 3)], [4, -1]);
  assert.deepEqual(
    ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"].map((key) => m.flameNeighbour(nodes, 3, key)),
    [0, 4, 1, 3],
  );
});
