// Critical paths, requests, the profile's choices and the heap. The traces' times are in their makers' comments.
import assert from "node:assert/strict";
import { test } from "node:test";
import { at, button, cells, made, panel, pixel, settle, shows, tracks, usePages } from "./harness.js";

const view = usePages();
const lastCells = async (page, label) => (await cells(page, label)).map((row) => row.at(-1));

/** The middle of the lane that a thread has for the path. */
async function laneOf(page, thread) {
  await settle(page);
  return page.locator(".header:not(.group)", { hasText: thread }).evaluate((header) => header.offsetTop + 12);
}

test("the run's path goes from thread to thread, and each wait has its object, stack and blocker", async (t) => {
  const page = await view(t, made("test_waits", "piped()"), "view=timeline");
  await button(page, "Critical path").click();
  await shows(panel(page).locator("h2"), "Critical path of the run 1.00 s on 2 threads");
  const [app, feed] = [await laneOf(page, "app"), await laneOf(page, "feed")];
  assert.match(await pixel(page, 0.75, feed), /,255$/);
  assert.equal(await pixel(page, 0.75, app), "0,0,0,0");
  assert.equal(await pixel(page, 0.95, app - 6), await pixel(page, 0.88, feed - 6));
  await tracks(page).click(await at(page, 0.5, feed));
  await shows(panel(page), /feed \(6\) waits for the disk.*length600 ms.*callfsyncobject\/data\/rows.log.*Stack0x/);
  await tracks(page).click(await at(page, 0.3, app));
  await shows(panel(page), /app \(5\) waits.*length800 ms.*callreadobjectpipe:\[1\]blockerfeed \(6\)/);
  await page.reload();
  await shows(panel(page), "blockerfeed (6)");
  await tracks(page).click(await at(page, 0.5, feed + 16));
  await shows(panel(page), /Asleep.*callfsyncobject\/data\/rows.log/);
});

test("a frame's path goes through its tasks, and shows only their threads", async (t) => {
  const page = await view(t, made("test_frames", "game()"), "view=timeline");
  await page.getByRole("button", { name: /^worst/ }).click();
  await button(page, "Show its critical path").click();
  assert.deepEqual(
    (await cells(page, "The longest step of each kind")).map((row) => [row[0], row[3]]),
    [
      ["36.0 ms", "Physics"],
      ["2.00 ms", "Draw"],
      ["1.00 ms", "Input"],
    ],
  );
  assert.equal(await page.locator(".name", { hasText: "W2" }).count(), 0);
  await page.getByLabel("Only its threads").uncheck();
  await shows(page.locator(".name"), "W2");
});

test("a route's tail leads to a waterfall, and that to the request's path", async (t) => {
  const page = await view(t, made("test_requests", "load(200_000)"), "view=requests");
  const histogram = page.getByRole("group", { name: "Histogram of GET /checkout/{id}" });
  assert.equal(await histogram.getByRole("button").count(), 2);
  await histogram.getByRole("button", { name: /from 2.00 ms to 3.00 ms/ }).click();
  assert.deepEqual([...new Set(await lastCells(page, "Requests"))], ["2.00 ms"]);
  await histogram.getByRole("button", { name: /from 200 ms to 300 ms/ }).click();
  await shows(page.getByRole("table", { name: "Requests", exact: true }), "200 ms");
  const call = page.getByRole("table", { name: "Waterfall" }).locator("tr", { hasText: "GET /rates/{id} on db:80" });
  await shows(call, /Shipping.Quote200 ms/);
  assert.ok(
    (await call.locator(".call").boundingBox()).width > 0.99 * (await call.locator("td").last().boundingBox()).width,
  );
  await call.click();
  await shows(panel(page), /awaits.*objectGET \/rates\/\{id\} on db:80.*Shipping.Quote/);
  assert.doesNotMatch(await page.locator("body").textContent(), /s3cr3t/);
});

test("a profile is searched, and kept to own code", async (t) => {
  const page = await view(
    t,
    "main;std::sort;compare 3\nmain;std::sort;memcpy 5\nmain;parse;malloc 2\n",
    "view=profile",
  );
  await page.getByLabel("Search functions").fill("ar");
  await shows(page.getByRole("status"), "Calls that match have 50.0%");
  assert.deepEqual(await lastCells(page, "Functions"), ["compare", "parse"]);
  await page.getByLabel("Search functions").fill("");
  await page.getByLabel("Own code only").check();
  assert.deepEqual(
    (await cells(page, "Functions")).map((row) => `${row[0]} ${row.at(-1)}`),
    ["5 main", "3 compare", "2 parse"],
  );
});

const SCRIPT = [
  "app 5 1.000: 1000 cpu-clock:\n\t10 add (inlined)\n\t10 main (/bin/app)\n",
  "app 5 1.001: 1000 cpu-clock:\n\t20 main (/bin/app)\n",
  "app 5 1.002: 7 page-faults:\n\t30 touch (/bin/app)\n",
].join("\n");

test("a profile has inlined calls or folds them, and takes any event", async (t) => {
  const page = await view(t, `${SCRIPT}\n`, "view=profile");
  assert.deepEqual((await lastCells(page, "Functions")).sort(), ["add (inlined)", "main"]);
  await page.getByLabel("Inlined calls").uncheck();
  assert.deepEqual(
    (await cells(page, "Functions")).map((row) => `${row[1]} ${row.at(-1)}`),
    ["100% main"],
  );
  await page.getByLabel("Event").selectOption("page-faults");
  assert.deepEqual(await lastCells(page, "Functions"), ["touch"]);
});

test("the heap is a tree of retained sizes, and a type has a path from a root", async (t) => {
  const objects =
    '{"c": ("Cache", 10, "a", "b"), "a": ("Item", 20, "s"), "b": ("Item", 20, "t"), "s": ("Text", 450), "t": ("Text", 450), "l": ("Log", 20, "e"), "e": ("Entry", 30)}';
  const page = await view(
    t,
    made("test_heap", `add_dump(Nettrace(), 100, dump_events(${objects}, [("Items", "c"), ("Last", "l")]))`),
    "view=heap",
  );
  const tree = async () => (await cells(page, "Retained sizes")).map((row) => `${row[0]} ${row[3]} ${row[4]}`);
  assert.deepEqual(await tree(), [
    "950 B 1 the static field Items: Cache",
    "940 B 2 Item",
    "900 B 2 Text",
    "50 B 1 the static field Last: Log",
  ]);
  await button(page, "What Log keeps alive").click();
  await button(page, "What Cache keeps alive").click();
  assert.deepEqual((await tree()).slice(1), ["50 B 1 the static field Last: Log", "30 B 1 Entry"]);
  await page.getByRole("table", { name: "Retained sizes" }).getByText("Entry").click();
  assert.deepEqual(await lastCells(page, "Path from a root"), ["the static field Last", "Log", "Entry"]);
  await shows(page.locator(".card", { hasText: "the chosen objects" }), "the static field Last › Log › Entry");
});
