// Each figure is about what the user chose, and comes with what bears on it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { at, button, cells, made, panel, shows, tracks, usePages } from "./harness.js";

const view = usePages();

test("a comparison warns of lost events and of unequal runs", async (t) => {
  const lossy = made("test_report", "(t := heavy_gc(), t.lose(1, 7), t.own(4000 * MS, 'Last'))[0]");
  const page = await view(t, [made("test_report", "heavy_gc()"), "--against", lossy], "view=compare");
  await shows(page.locator("p.warning"), "events were lost while recording (7)");
  await shows(page.locator("p.warning"), "The runs are 4.00 s and 1.00 s long; if they did not do the same work");
});

test("a frame is explained as itself, whatever other frame has its number", async (t) => {
  const game = await view(
    t,
    "examples/game.capture.gz",
    "view=sql&sql=select ts, dur from frame where kind = 'graphic' and number = 41",
  );
  await game.getByRole("table", { name: "Result" }).locator("tbody tr").click();
  await shows(panel(game), /Graphic frame 41, at .* took 136 µs/);
  const events = [1, 2].flatMap((pid) =>
    [0, 1, 2].map((i) => ({ ph: "X", name: "Tick", pid, tid: pid, ts: 100000 * i, dur: 30000 * pid })),
  );
  const page = await view(t, [`${JSON.stringify(events)}\n`, "--frame-slice", "Tick"], "view=timeline");
  await page.getByLabel("Filter threads").fill("pid 1");
  await tracks(page).click(await at(page, 0.05, 38));
  await shows(panel(page), /length30.0 ms.*took 30.0 ms/);
});

test("a function is that of its row's module, and the row is marked", async (t) => {
  const node = (id, functionName, url, children) => ({
    id,
    callFrame: { functionName, url, lineNumber: 0, columnNumber: 0, scriptId: "1" },
    children,
  });
  const nodes = [
    node(1, "(root)", "", [2, 3]),
    node(2, "first", "a.js", [4]),
    node(3, "second", "b.js", [5]),
    node(4, "run", "a.js"),
    node(5, "run", "b.js"),
  ];
  const profile = { nodes, startTime: 0, endTime: 5000, samples: [4, 4, 4, 5], timeDeltas: [1000, 1000, 1000, 1000] };
  const page = await view(t, `${JSON.stringify(profile)}\n`, "view=profile");
  const rows = page.getByRole("table", { name: "Functions" }).locator("tbody tr");
  await rows.filter({ hasText: /b.js.*run/ }).click();
  assert.deepEqual(
    (await cells(page, "Callers")).map((row) => row.slice(1)),
    [["25.0%", "second"]],
  );
  assert.deepEqual(
    (await rows.and(page.locator("[aria-selected=true]")).allTextContents()).map((text) => /b.js.*run/.test(text)),
    [true],
  );
});

test("a small counter keeps its digits", async (t) => {
  const events = [0, 100].map((ts) => ({ ph: "C", name: "ratio", pid: 1, ts, args: { value: 0.004 } }));
  const page = await view(t, `${JSON.stringify(events)}\n`, "view=timeline");
  await tracks(page).hover(await at(page, 0.5, 50));
  await shows(page.getByRole("tooltip"), /0.004$/);
});

test("a table that has only its first rows is sorted as a whole", async (t) => {
  const sql = "with recursive n(i) as (select 1 union all select i %2B 1 from n where i < 45000) select i from n";
  const many = Array.from({ length: 2500 }, (_, i) => `f${String(i).padStart(4, "0")} ${i + 1}\n`).join("");
  const page = await view(t, many, `view=sql&sql=${sql}`);
  await page.getByTitle("i", { exact: true }).click();
  assert.deepEqual((await cells(page, "Result")).slice(0, 2), [["45000"], ["44999"]]);
  await page.getByTitle("i", { exact: true }).click();
  assert.deepEqual((await cells(page, "Result"))[0], ["1"]);
  await button(page, "Profile").click();
  await button(page, "function").click();
  assert.equal((await cells(page, "Functions"))[0].at(-1), "f0000");
});
