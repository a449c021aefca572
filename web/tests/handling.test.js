// Pins, searches, panels, keys and small windows.
import assert from "node:assert/strict";
import { test } from "node:test";
import { at, button, cells, made, panel, pixel, settle, shows, slices, tracks, usePages } from "./harness.js";

const view = usePages();
const windowText = (page) => page.locator(".strip [role=status]");
const jobs = (count) => Array.from({ length: count }, (_, i) => [`job ${i}`, `t${i}`, 0, 100]);
const names = async (page) => (
  await settle(page),
  page.locator(".header:not(.group) .name > :first-child").allTextContents()
);

test("a pinned thread leaves half the window to the others, and scrolls by itself", async (t) => {
  const deep = Array.from({ length: 60 }, (_, i) => [`level ${i}`, "tall", 0, 100 - i / 2]);
  const page = await view(t, slices([...deep, ...jobs(40)]), "view=timeline&depths=t0:60&pinned=t0");
  const half = Math.floor((await tracks(page).boundingBox()).height / 2);
  await tracks(page).hover(await at(page, 0.5, half + 38));
  await shows(page.getByRole("tooltip"), "job 0");
  await tracks(page).hover(await at(page, 0.5, 12));
  for (let i = 0; i < 4; i++) await page.mouse.wheel(0, 300);
  await page.waitForFunction(
    (box) => box.scrollTop + box.clientHeight >= box.scrollHeight - 1,
    await page.locator(".pins").elementHandle(),
  );
  await tracks(page).hover(await at(page, 0.5, half - 12));
  await shows(page.getByRole("tooltip"), "level 59");
});

test("rows that scroll under a pinned one are not drawn over it", async (t) => {
  const page = await view(t, slices([["short", "top", 0, 10], ...jobs(60)]), "view=timeline&pinned=t0");
  await tracks(page).click(await at(page, 0.5, 62));
  await shows(panel(page).locator("h2"), "job 0");
  const column = async () => Promise.all([2, 3, 4, 10, 19, 20, 21].map((y) => pixel(page, 0.55, y)));
  const before = await column();
  await page.locator(".scroller").evaluate((box) => box.scrollTo(0, 50));
  await page.waitForURL(/scroll=50/);
  assert.deepEqual(await column(), before);
  await page.locator(".scroller").evaluate((box) => box.scrollTo(0, 24));
  await tracks(page).click(await at(page, 0.05, 12));
  await shows(panel(page).locator("h2"), "short");
});

test("a search keeps to the filtered threads, takes each Enter, and brings a lone match back", async (t) => {
  const page = await view(t, slices(jobs(60)), "view=timeline&filter=t1");
  const find = page.getByLabel("Find by name");
  await find.fill("job");
  await find.evaluate((input) => {
    for (let i = 0; i < 5; i++) input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  });
  await shows(page.locator("output"), "5 of 11");
  await shows(panel(page).locator("h2"), "job 13");
  assert.equal((await names(page)).length, 11);
  await page.getByLabel("Filter threads").fill("");
  await find.fill("job 59");
  for (let i = 0; i < 2; i++) {
    await page.locator(".scroller").evaluate((box) => box.scrollTo(0, 0));
    await shows(page.locator(".name"), "t0");
    await find.press("Enter");
    await shows(page.locator(".name"), "t59");
  }
});

const PROCESSES = `${JSON.stringify([1, 2, 3].flatMap((pid) => Array.from({ length: 40 - pid }, (_, i) => ({ ph: "X", name: "a", pid, tid: 100 * pid + i, ts: 0, dur: 9 }))))}\n`;

test("a process that was opened stays open under a filter", async (t) => {
  const page = await view(t, PROCESSES, "view=timeline&closed=p0,p1");
  await page.getByRole("button", { name: "pid 3", expanded: false }).click();
  await page.getByLabel("Filter threads").fill("305");
  assert.deepEqual(await names(page), ["Thread"]);
});

test("the thread picker keeps its process, and closes on a click outside", async (t) => {
  const page = await view(t, PROCESSES, "view=profile");
  await page.getByLabel("Process", { exact: true }).selectOption({ index: 2 });
  await page.locator(".picker summary").click();
  await page.getByRole("checkbox", { name: /201/ }).check();
  assert.equal(await page.getByLabel("Process", { exact: true }).inputValue(), "1");
  assert.equal(await page.locator(".picker label").count(), 38);
  await page.getByRole("heading", { name: "Flame graph" }).click({ position: { x: 1200, y: 5 } });
  assert.equal(await page.locator(".picker label").first().isVisible(), false);
});

test("long text leaves the arguments in sight", async (t) => {
  const long = `chromium ${"--flag=value ".repeat(300)}`;
  const events = [
    { ph: "M", name: "process_name", pid: 1, args: { name: long } },
    { ph: "X", name: "a", cat: long, pid: 1, tid: 1, ts: 0, dur: 9, args: { cmdline: long, answer: 42 } },
  ];
  const page = await view(t, `${JSON.stringify(events)}\n`, "view=timeline");
  await tracks(page).click(await at(page, 0.5, 38));
  const { y, height } = await panel(page).getByText("answer").boundingBox();
  assert.ok(y + height < 860);
  await button(page, "Show all").last().click();
  await shows(panel(page).locator("dd"), long.trim());
});

test("a wait with no waker says that the trace has none", async (t) => {
  const page = await view(t, made("rule_traces", "waiting('wait', 'recvfrom')"), "view=timeline&find=asleep");
  await button(page, "Next match").click();
  await shows(panel(page), "The trace has no wake-ups");
});

test("a double click low in the window fits the bar", async (t) => {
  const page = await view(t, slices([...jobs(26), ["low", "last", 40, 20]]), "view=timeline");
  await tracks(page).dblclick({ ...(await at(page, 0.5, 26 + 26 * 24 + 12)), delay: 40 });
  await shows(windowText(page), /^30.0 ms from 0.035/);
  await shows(panel(page).locator("h2"), "low");
  await page.locator(".name", { hasText: "last" }).waitFor();
});

test("selecting the text of an SQL cell stays in SQL", async (t) => {
  const page = await view(t, slices([["a long name of a slice", "ui", 0, 9]]), "view=sql");
  const cell = page.getByRole("cell", { name: "a long name" });
  const box = await cell.boundingBox();
  await cell.dblclick({ position: { x: 30, y: 10 } });
  await page.mouse.move(box.x + 70, box.y + 10);
  await page.mouse.down();
  await page.mouse.move(box.x + 120, box.y + 10, { steps: 3 });
  await page.mouse.up();
  await page.waitForTimeout(600);
  assert.match(page.url(), /view=sql/);
  assert.notEqual(await page.evaluate(() => document.getSelection().toString()), "");
});

test("Ctrl and the wheel zoom over the ruler and a heading, and a capital F fits", async (t) => {
  const page = await view(
    t,
    slices([
      ["all", "ui", 0, 100],
      ["part", "io", 40, 20],
    ]),
    "view=timeline",
  );
  for (const target of [page.getByLabel("Ruler"), page.locator(".group")]) {
    await target.hover();
    await page.keyboard.down("Control");
    await page.mouse.wheel(0, -100);
    await page.keyboard.up("Control");
    await shows(windowText(page), /^\d\d\.\d ms/);
    await button(page, "Whole trace").click();
    await shows(windowText(page), /^100 ms/);
  }
  await tracks(page).click(await at(page, 0.5, 62));
  await shows(panel(page).locator("h2"), "part");
  await page.keyboard.press("Shift+F");
  await shows(windowText(page), /^30.0 ms/);
});

test("pinning by keyboard keeps the focus, and each lane and table has a title", async (t) => {
  const page = await view(t, made("test_waits", "piped()"), "view=timeline&range=0_500000000");
  await button(page, "Pin feed 6").press("Enter");
  await button(page, "Unpin feed 6").and(page.locator(":focus")).waitFor();
  await shows(page.locator(".header.pinned small"), "State");
  await shows(panel(page).locator("h3"), "Threads in the range");
});

test("small windows cut no text", async (t) => {
  const page = await view(t, "examples/game.capture.gz", "view=timeline", { viewport: { width: 900, height: 800 } });
  await page.getByRole("button", { name: /^worst/ }).click();
  await cells(page, "Causes");
  const widths = await page
    .getByRole("table", { name: "Causes" })
    .evaluate((table) =>
      [...table.querySelectorAll("td"), table.parentElement].map((cell) => cell.scrollWidth - cell.clientWidth),
    );
  assert.equal(Math.max(...widths), 0);
  const narrow = await view(t, "examples/game.capture.gz", "", { viewport: { width: 420, height: 800 } });
  assert.ok((await narrow.locator(".findings span").first().boundingBox()).width > 250);
  assert.equal(await narrow.evaluate(() => document.documentElement.scrollWidth), 420);
});

test("small windows cut no figure of a finding, and no step of its path", async (t) => {
  const overflow = (page) =>
    page.evaluate(() =>
      Math.max(...[...document.querySelectorAll(".grid.wraps, td.number")].map((e) => e.scrollWidth - e.clientWidth)),
    );
  const narrow = await view(t, "tests/recordings/arena.weft.zip", "finding=1", {
    viewport: { width: 420, height: 800 },
  });
  await cells(narrow, /hitches/);
  assert.equal(
    await narrow.locator("td.number").evaluateAll((all) => all.some((e) => e.scrollWidth > e.clientWidth)),
    false,
  );
  const page = await view(t, "tests/recordings/arena.weft.zip", "finding=1", { viewport: { width: 900, height: 800 } });
  await button(page, "Show the critical path").click();
  await cells(page, "Causes");
  await shows(page.getByRole("heading", { name: /^Critical path/ }), "on 1 thread, beside 1 that held a lock");
  assert.equal(await overflow(page), 0);
});

test("a download tells how far it is, and can be cancelled", async (t) => {
  const sql =
    "with recursive n(i) as (select 1 union all select i %2B 1 from n) select i from n where i < 20000 or i %25 1000 = 0";
  const page = await view(t, slices(jobs(1)), `view=sql&sql=${sql}`);
  await button(page, "Download CSV").click();
  await shows(page.getByLabel("Download", { exact: true }), /\d\d,\d\d\d rows so far/);
  const cancelled = page.waitForResponse(/api\/cancel/);
  await button(page, "Cancel the download").click();
  assert.ok((await cancelled).ok());
  await button(page, "Download CSV").waitFor();
  assert.equal(await page.getByRole("alert").count(), 0);
});
