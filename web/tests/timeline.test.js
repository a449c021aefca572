import assert from "node:assert/strict";
import { test } from "node:test";
import { at, button, cells, panel, pixel, settle, shows, tracks, usePages } from "./harness.js";

const view = usePages();
const NASTY = '<img src=x onerror="document.title=1">';

/** 100 ms: on `ui`, `outer` all through with `inner` from 20 to 60 ms; on `io`, `read` from 70 to 90 ms. */
const CHROME = `${JSON.stringify([
  ...[
    [1, "ui"],
    [2, "io"],
  ].map(([tid, name]) => ({ ph: "M", name: "thread_name", pid: 1, tid, args: { name } })),
  { ph: "X", name: "outer", pid: 1, tid: 1, ts: 0, dur: 100000 },
  {
    ph: "X",
    name: "inner",
    pid: 1,
    tid: 1,
    ts: 20000,
    dur: 40000,
    args: { [NASTY]: NASTY },
    bind_id: 1,
    flow_out: true,
  },
  { ph: "X", name: NASTY, pid: 1, tid: 1, ts: 80000, dur: 10000 },
  { ph: "X", name: "read", pid: 1, tid: 2, ts: 70000, dur: 20000, bind_id: 1, flow_in: true },
])}\n`;
const Y = { outer: 38, inner: 56, read: 80 };

const FTRACE = `# tracer: nop
 a-1 [000] .... 1.000000: sched_switch: prev_comm=b prev_pid=2 prev_prio=120 prev_state=S ==> next_comm=a next_pid=1 next_prio=120
 a-1 [000] .... 1.040000: sched_wakeup: comm=b pid=2 prio=120 target_cpu=000
 a-1 [000] .... 1.050000: sched_switch: prev_comm=a prev_pid=1 prev_prio=120 prev_state=S ==> next_comm=b next_pid=2 next_prio=120
 b-2 [000] .... 1.060000: sched_switch: prev_comm=b prev_pid=2 prev_prio=120 prev_state=S ==> next_comm=a next_pid=1 next_prio=120
CPU:0 [LOST 5 EVENTS]
 a-1 [000] .... 1.100000: sched_switch: prev_comm=a prev_pid=1 prev_prio=120 prev_state=S ==> next_comm=b next_pid=2 next_prio=120
`;

const windowText = (page) => page.locator(".strip [role=status]");

async function drag(page, locator, [fromShare, fromY], [share, y]) {
  const box = await locator.boundingBox();
  await page.mouse.move(box.x + box.width * fromShare, box.y + fromY);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * share, box.y + y, { steps: 3 });
  await page.mouse.up();
}

test("a bar is drawn at its time, and tells of itself as text", async (t) => {
  const page = await view(t, CHROME, "view=timeline", { deviceScaleFactor: 2 });
  assert.equal(await tracks(page).evaluate((canvas) => canvas.width / canvas.clientWidth), 2);
  const [before, first, last, after] = await Promise.all(
    [0.19, 0.25, 0.55, 0.61].map((share) => pixel(page, share, Y.inner - 7)),
  );
  assert.deepEqual([before, first, after], ["0,0,0,0", last, "0,0,0,0"]);
  assert.match(first, /,255$/);
  await tracks(page).hover(await at(page, 0.85, Y.inner));
  await shows(page.getByRole("tooltip"), `${NASTY}10.0 ms`);
  await tracks(page).click(await at(page, 0.4, Y.inner));
  await shows(panel(page), `Arguments${NASTY}${NASTY}`);
  await shows(panel(page), /inner, at 0.020s on ui \(1\), took 40.0 ms/);
  await page.getByRole("list", { name: "Flows to" }).getByText("read").click();
  await shows(panel(page).locator("h2"), "read");
  assert.equal(await page.locator("main img").count(), 0);
  const other = await view(t, `[{"ph":"X","name":"inner","pid":9,"tid":9,"ts":5,"dur":9}]\n`, "view=timeline");
  assert.equal(await pixel(other, 0.55, Y.outer), first);
});

test("a dragged range is measured, on the threads that it crossed", async (t) => {
  const page = await view(t, CHROME, "view=timeline");
  await drag(page, tracks(page), [0.5, Y.outer], [0.75, Y.inner]);
  await shows(panel(page).locator("h2"), /^25.0 ms from 0.050000s, 1 thread/);
  assert.deepEqual(
    (await cells(page, "Slices in the range")).map((row) => [row[1], row[2], row[3]]),
    [
      ["25.0 ms", "15.0 ms", "outer"],
      ["10.0 ms", "10.0 ms", "inner"],
    ],
  );
  await panel(page)
    .getByLabel("Flame graph")
    .hover({ position: { x: 30, y: 28 } });
  await shows(page.getByRole("tooltip"), "inner10.0 ms (40.0%)");
  await drag(page, page.getByLabel("Ruler"), [0.5, 10], [0.75, 10]);
  await shows(page.getByLabel("Slices in the range").locator("tr"), /5.00 ms.*read/);
});

test("the wheel, keys and minimap move the window; the URL keeps it, and Back works", async (t) => {
  const page = await view(t, CHROME, "view=timeline");
  const windowNs = async () => {
    await page.waitForTimeout(300);
    return /window=(\d+)_(\d+)/.exec(page.url()).slice(1).map(Number);
  };
  await drag(page, page.getByLabel("Minimap"), [0.2, 10], [0.4, 10]);
  await shows(windowText(page), "20.0 ms from 0.0200s");
  await tracks(page).hover(await at(page, 0.5, Y.outer));
  await page.keyboard.press("d");
  const panned = await windowNs();
  assert.ok(panned[0] > 20e6 && panned[1] - panned[0] === 20e6);
  await page.keyboard.press("w");
  const nearer = await windowNs();
  assert.ok(nearer[0] > panned[0] && nearer[1] < panned[1]);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  assert.ok((await windowNs())[0] > nearer[0]);
  const shown = await windowText(page).textContent();
  await page.reload();
  await shows(windowText(page), shown);
  await button(page, "Whole trace").click();
  await shows(windowText(page), "100 ms from");
  await page.goBack();
  await shows(windowText(page), shown);
});

test("threads are pinned, hidden, closed, cut and filtered", async (t) => {
  const page = await view(t, CHROME, "view=timeline");
  const names = async () => (
    await settle(page),
    page
      .locator(".header:not(.group)")
      .evaluateAll((all) =>
        all
          .sort((a, b) => a.offsetTop - b.offsetTop)
          .map((one) => `${one.querySelector(".name").textContent} ${one.offsetHeight}`),
      )
  );
  assert.deepEqual(await names(), ["ui 1 42", "io 2 24"]);
  await button(page, "Pin io 2").press("Enter");
  assert.deepEqual(await names(), ["io 2 24", "ui 1 42"]);
  await page.getByLabel("Depth of ui 1").press("ArrowDown");
  assert.deepEqual(await names(), ["io 2 24", "ui 1 24"]);
  await button(page, "Hide io 2").click();
  assert.deepEqual(await names(), ["ui 1 24"]);
  await button(page, "Show 1 hidden").click();
  await page.getByLabel("Filter threads").fill("none");
  assert.deepEqual(await names(), ["io 2 24"]);
  await page.getByLabel("Filter threads").fill("ui");
  await page.getByLabel("Find by name").fill("inner");
  await button(page, "Next match").click();
  await shows(panel(page).locator("h2"), "inner");
  assert.deepEqual(await names(), ["io 2 24", "ui 1 42"]);
  await page.locator(".group .name").click();
  assert.deepEqual(await names(), ["io 2 24"]);
});

test("search and the arrow keys step through bars", async (t) => {
  const page = await view(t, CHROME, "view=timeline");
  await page.keyboard.press("/");
  await page.keyboard.type("er");
  for (const [key, count, name] of [
    ["Enter", "1 of 3", "outer"],
    ["Enter", "2 of 3", "inner"],
    ["Shift+Enter", "1 of 3", "outer"],
  ]) {
    await page.keyboard.press(key);
    await shows(page.locator("output"), count);
    await shows(panel(page).locator("h2"), name);
  }
  for (const [key, name] of [
    ["ArrowDown", "inner"],
    ["ArrowRight", NASTY],
    ["ArrowDown", "read"],
  ]) {
    await settle(page);
    await tracks(page).press(key);
    await shows(panel(page).locator("h2"), name);
  }
  await page.keyboard.press("?");
  await shows(page.getByRole("dialog"), "Zoom in and out");
});

test("the frame chart leads to the hitch, and a task to those around it", async (t) => {
  const page = await view(t, "examples/game.capture.gz", "view=timeline");
  const chart = page.getByRole("img", { name: "Frame times" });
  await chart.click({ position: { x: (await chart.boundingBox()).width * 0.66, y: 30 } });
  await shows(panel(page), /Frame 41, at .* blocked, waiting for the task Physics, which was in Raycast/);
  await tracks(page).click(await at(page, 0.5, 308));
  await shows(panel(page).locator("h2"), "Physics");
  await shows(page.getByRole("list", { name: "Predecessors" }), /Input.*critical/);
  await shows(page.getByRole("list", { name: "Successors" }), "Render");
});

test("cores, wake-ups and lost events", async (t) => {
  const page = await view(t, FTRACE, "view=timeline");
  await tracks(page).hover(await at(page, 0.55, 38));
  await shows(page.getByRole("tooltip"), "b10.0 ms");
  await tracks(page).hover(await at(page, 0.85, 400));
  await shows(page.getByRole("tooltip"), "Events were lost here");
  assert.notEqual(await pixel(page, 0.85, 400), await pixel(page, 0.35, 400));
  await page.getByLabel("Find by name").fill("ready");
  await button(page, "Next match").click();
  await shows(page.getByRole("list", { name: "Woken from" }), "a 1: Running 50.0 ms");
});

test("the runtime's tracks, stacks and repairs", async (t) => {
  const page = await view(t, "examples/net10-workstation.nettrace.gz", "view=timeline&find=System.FormatException");
  for (const name of ["GC pauses", "GC phases", "GC heap (bytes)"]) await shows(page.locator(".name"), name);
  await page
    .getByRole("img", { name: /^GC \d.*%, JIT \d.*%, other/ })
    .first()
    .waitFor();
  await button(page, "Next match").click();
  await shows(page.locator("output"), "1 of 60");
  await shows(page.getByRole("list", { name: "Stack" }), "Program.Main");
  const cut = await view(
    t,
    `[{"ph":"B","name":"open","pid":1,"tid":1,"ts":0},{"ph":"i","name":"end","pid":1,"tid":1,"ts":9}]\n`,
    "view=timeline",
  );
  await tracks(cut).hover(await at(cut, 0.5, Y.outer));
  await shows(cut.getByRole("tooltip"), "open9.00 µs, repaired");
});
