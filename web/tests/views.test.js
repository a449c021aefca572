// Figures of the example are held against the terminal's, which other tests hold against independent readers.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { button, cells, IS_FIREFOX, made, settle, shows, tables, usePages } from "./harness.js";

const view = usePages();
const DOTNET = "examples/net10-workstation.nettrace.gz";
const [BEFORE, AFTER] = [
  "main;parse 500\nmain;price;sum 300\nmain;log;sum 200\n",
  "main;parse 500\nmain;price;sum 1300\nmain;log;sum 200\n",
];

const tabs = (page) => page.getByRole("navigation", { name: "Views" }).getByRole("button").allTextContents();

test("the overview has the report's findings, and each leads to its place", async (t) => {
  const page = await view(t, DOTNET);
  assert.deepEqual(await tabs(page), ["Overview", "Timeline", "Profile", ".NET", "SQL"]);
  await shows(page.getByLabel("Health"), "Nothing was lost");
  await shows(page.locator(".absent"), /Frames.*--frame-slice/);
  const { findings } = tables("report", DOTNET);
  assert.deepEqual(
    (await page.locator(".findings span").allTextContents()).slice(0, findings.length),
    findings.map(({ message, advice }) => `${message} ${advice}`),
  );
  await page.getByText("GC paused the process").click();
  await button(page, "Show the worst instance").click();
  await shows(page.getByLabel("Selection", { exact: true }), /GC gen 2.*length21.9 ms.*reasonAllocSmall/);
  await page.goBack();
  await button(page, "‹ All findings").click();
  await page.getByText("is the hottest code").click();
  await button(page, "Open in Profile").click();
  await shows(page.locator("main"), "Flame graph");
});

test("a profile has a flame graph both ways, and functions with their callers", async (t) => {
  const page = await view(t, BEFORE, "view=profile");
  assert.deepEqual(await tabs(page), ["Overview", "Profile", "SQL"]);
  const flame = page.getByLabel("Flame graph");
  await flame.hover({ position: { x: 800, y: 28 } });
  await shows(page.getByRole("tooltip"), "price300 (30.0%), self 0");
  for (const key of ["ArrowDown", "ArrowDown", "ArrowRight", "Enter"]) await flame.press(key);
  await flame.hover({ position: { x: 20, y: 47 } });
  await shows(page.getByRole("tooltip"), "sum300 (30.0%)");
  await button(page, "Bottom-up").click();
  await settle(page);
  await flame.hover({ position: { x: 900, y: 9 } });
  await shows(page.getByRole("tooltip"), /500 \(50.0%\)/);
  await page.getByRole("table", { name: "Functions" }).getByRole("button", { name: "total" }).click();
  assert.equal((await cells(page, "Functions"))[0].at(-1), "main");
  await page.getByRole("table", { name: "Functions" }).getByText("sum").click();
  assert.deepEqual(await cells(page, "Callers"), [
    ["300", "30.0%", "price"],
    ["200", "20.0%", "log"],
  ]);
});

test("a profile is weighed in each way, over some threads", async (t) => {
  const page = await view(t, DOTNET, "view=profile");
  const first = async () => (
    await settle(page),
    page.getByRole("table", { name: "Functions" }).locator("tbody tr td:last-child").first().getAttribute("title")
  );
  for (const [name, weight] of [
    ["Allocated bytes", "bytes"],
    ["Throws", "throws"],
    ["Lock time", "locks"],
    ["Elapsed time", "samples"],
  ]) {
    await button(page, name).click();
    assert.equal(await first(), tables("top", DOTNET, "--weight", weight).functions[0].function);
  }
  await page.locator("summary", { hasText: "All threads" }).click();
  await page.getByRole("checkbox", { name: /^main/ }).check();
  assert.equal(await first(), tables("top", DOTNET, "--thread", "main").functions[0].function);
});

test("two runs are compared", async (t) => {
  const page = await view(t, [AFTER, "--against", BEFORE], "view=compare");
  await shows(page.locator("main"), "sum rose by 1,000, from 500 to 1,500 (+200%), mostly under main > price");
  assert.deepEqual((await cells(page, "Functions"))[0].slice(0, 3), ["500", "1,500", "+1,000"]);
  const flame = page.getByLabel("Flame graph");
  await flame.hover({ position: { x: 300, y: 28 } });
  await shows(page.getByRole("tooltip"), "price300 before, 1,300 after");
  const redness = (x) =>
    flame.evaluate(
      (canvas, at) => (([red, , blue]) => red - blue)(canvas.getContext("2d").getImageData(at, 28, 1, 1).data),
      x,
    );
  assert.ok((await redness(300)) > 50 && Math.abs(await redness(1000)) < 3);
});

test("the runtime's view", async (t) => {
  const page = await view(t, DOTNET, "view=dotnet");
  assert.equal(await page.getByRole("img", { name: "Heap size" }).locator("path").count(), 5);
  for (const name of [/^Paused/, /^Allocated in/, "Throws a second", /^Compiling/])
    await page.getByRole("img", { name }).waitFor();
  assert.equal((await cells(page, "Allocated types"))[0].at(-1), "Workload.Node");
  assert.deepEqual(
    (await cells(page, "Exception types")).map((row) => row[0]),
    ["180", "120", "60"],
  );
  await page.getByRole("table", { name: "Slowest compilations" }).locator("tbody tr").first().press("Enter");
  await shows(page.getByLabel("Selection", { exact: true }), tables("jit", DOTNET).slowest[0].method);
});

test("a cell of the heat map lists its threads, or its counters", async (t) => {
  const turn = (at, from, to) =>
    ` x-${from} [001] .... ${at}: sched_switch: prev_comm=t${from} prev_pid=${from} prev_prio=1 prev_state=R ==> next_comm=t${to} next_pid=${to} next_prio=1\n`;
  const page = await view(
    t,
    turn("1.000000", 0, 5) + turn("1.000250", 5, 6) + turn("1.001000", 6, 0) + turn("1.100000", 0, 5),
    "view=cores",
  );
  const map = page.getByLabel("Heat map");
  await button(page, "Ready time").click();
  await map.click({ position: { x: 60, y: 40 } });
  await shows(page.getByRole("tooltip"), "750 µsCPU 1 at 0.000s");
  assert.deepEqual(
    (await cells(page, "Threads of the cell")).map((row) => row.slice(2, 4)),
    [
      ["t5", "250 µs"],
      ["t6", "750 µs"],
    ],
  );
  await map.press("ArrowRight");
  await shows(page.locator("h2"), "CPU 1 at 0.001s");
  const counters = await view(t, "examples/harvester.csv", "view=cores");
  await button(counters, "IPC").click();
  await counters.getByLabel("Heat map").press("ArrowRight");
  assert.equal((await cells(counters, "Counters of the cell")).length, 1);
});

test("SQL is sorted, followed, cancelled and refused", async (t) => {
  const page = await view(t, DOTNET, "view=sql");
  const editor = page.getByRole("textbox", { name: "SQL" });
  const ask = async (sql) => (await editor.fill(sql), editor.press("Control+Enter"));
  await editor.fill("select ");
  await page
    .getByLabel("Schema")
    .locator("summary", { hasText: /^gc 39$/ })
    .click();
  await page.getByRole("button", { name: /^reason/ }).click();
  assert.equal(await editor.inputValue(), "select reason");
  await ask("select 9 n, '<b>' t union all select 10, null");
  await button(page, "n").click();
  assert.deepEqual(await cells(page, "Result"), [
    ["10", "NULL"],
    ["9", "<b>"],
  ]);
  await ask("select * from gcc");
  await shows(page.getByRole("alert"), "did you mean 'gc'?");
  await ask("with recursive n(i) as (select 1 union all select i from n) select count(*) from n");
  await button(page, "Cancel").click();
  await shows(page.getByRole("alert"), "The query was cancelled");
  await ask("select ts, dur from slice where name = 'Round' order by dur desc");
  await page.getByRole("table", { name: "Result" }).locator("tbody tr").first().click();
  await shows(page.getByLabel("Selection", { exact: true }), /Round, at 1.879s/);
});

const NOT_IN_FIREFOX = { skip: IS_FIREFOX && "Firefox's driver cannot do this" };

test("a result is saved as CSV", NOT_IN_FIREFOX, async (t) => {
  const page = await view(t, BEFORE, "view=sql&sql=select 9 n, '<b>' t union all select 10, null");
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download CSV").click()]);
  assert.equal(readFileSync(await download.path(), "utf8"), "n,t\n9,<b>\n10,\n");
});

test("the theme follows the system, and can be changed", NOT_IN_FIREFOX, async (t) => {
  const page = await view(t, BEFORE, "", { colorScheme: "dark" });
  const isDark = () => page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 50);
  assert.equal(await isDark(), true);
  await button(page, "Light").press("Enter");
  assert.equal(await isDark(), false);
});

test("a wrong token, a bad address and a stopped server are told", async (t) => {
  const page = await view(t, DOTNET, "view=timeline&place=999.0.0&window=x&depths=t0:x");
  await shows(page.getByRole("alert"), "this trace does not have");
  const { url } = page.server;
  await page.goto(url.replace(/token=.*/, "token=0"));
  await shows(page.getByRole("alert"), "open the whole address");
  await page.goto(`${url}#view=timeline`);
  await settle(page);
  await page.server.stop();
  await button(page, "Zoom in").click();
  await shows(page.getByRole("alert"), "Weft is not answering");
  await page.keyboard.press("3");
  await shows(page.locator("main"), "Weft is not answering");
});

test("a link puts its card first, and a collection's row selects its pause", async (t) => {
  const page = await view(t, DOTNET);
  await button(page, "JIT").click();
  await settle(page);
  assert.ok((await page.getByRole("heading", { name: "JIT" }).boundingBox()).y < 150);
  await page.getByRole("table", { name: "Longest pauses" }).locator("tbody tr").first().click();
  await shows(page.getByLabel("Selection", { exact: true }), /GC gen 2.*length21.9 ms/);
});

test("a loss stands beside the figures that it bears on", async (t) => {
  const page = await view(t, '[{"ph":"B","name":"open","ts":0},{"ph":"X","name":"a","ts":1,"dur":5}]\n');
  await shows(page.locator(".headline"), "[unclosed begin]");
  await button(page, "Profile").click();
  await shows(page.locator("main"), "[unclosed begin]");
});

test("typed SQL and the theme outlast moving about, and columns of one name sort apart", async (t) => {
  const page = await view(t, BEFORE, "view=sql");
  const [editor, sql] = [page.getByRole("textbox", { name: "SQL" }), "select 5 a, 1 a union all select 4, 2"];
  await editor.fill(sql);
  await button(page, "Profile").click();
  await button(page, "Dark").click();
  await page.goBack();
  assert.equal(await editor.inputValue(), sql);
  await button(page, "Light").waitFor();
  await button(page, "Run").click();
  await button(page, "a").last().click();
  assert.deepEqual((await cells(page, "Result"))[0], ["4", "2"]);
});

test("a flight recording has a view named for Java, with the size of its heap", async (t) => {
  const heap = 'add("GCHeapSummary", 80, gcId=0, when="Before GC", heapUsed=9 * 10**6)';
  const page = await view(t, made("test_jfr", `churning().${heap}`));
  await button(page, "Java").click();
  await shows(page.getByText("10 collections"), /200 ms/);
  await shows(page.locator("figcaption").first(), /in use.*peak 9.00 MB/);
});
