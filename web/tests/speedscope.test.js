// Opens exports in speedscope itself. Its totals must be those of `weft top`.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, tables } from "./harness.js";

const PAGE = new URL("../node_modules/speedscope/dist/release/index.html", import.meta.url).href;
const NS = { nanoseconds: 1, microseconds: 1e3, milliseconds: 1e6, seconds: 1e9, bytes: 1, none: 1 };
const DOTNET = "examples/net10-workstation.nettrace.gz";
const SCRIPT = "examples/workers.perf-script.txt.gz";

const browser = await launch();
const folder = mkdtempSync(join(tmpdir(), "weft-"));
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Self weight by function. It is read from what speedscope saves, which is what it has made of the file. */
async function imported(path) {
  const page = await browser.newPage();
  await page.goto(PAGE);
  await page.locator("input[type=file]").first().setInputFiles(path);
  await page.getByText("Export").waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Export").click()]);
  const { profiles, shared } = JSON.parse(readFileSync(await download.path(), "utf8"));
  await page.close();
  const weights = new Map();
  for (const { events, unit } of profiles) {
    const open = [];
    events.forEach(({ type, frame, at }, index) => {
      const name = shared.frames[open.at(-1)]?.name;
      if (name !== undefined) weights.set(name, (weights.get(name) ?? 0) + (at - events[index - 1].at) * NS[unit]);
      if (type === "O") open.push(frame);
      else open.pop();
    });
  }
  return weights;
}

const sum = (numbers) => [...numbers].reduce((a, b) => a + b, 0);
const near = (found, right, what) => assert.ok(Math.abs(found / right - 1) < 1e-4, `${what}: ${found}, not ${right}`);

/** Slices that touch, at times whose sums a double rounds up. */
function touching() {
  const events = [];
  for (let i = 0, ns = 1_000_000_000_123; i < 2000; i++) {
    const dur = 100_001 + 37 * i;
    events.push(`{"ph":"X","name":"step ${i % 3}","pid":1,"tid":1,"ts":${ns}e-3,"dur":${dur}e-3}`);
    ns += dur;
  }
  writeFileSync(join(folder, "touching.json"), `[${events.join(",\n")}]`);
  return join(folder, "touching.json");
}

/** A program that is sampled for 1 ms in each second. */
function sleeper() {
  const sample = (_, i) => `srv 7/7 ${10 + i}.100000: 1000000 cpu-clock: \n\t 401000 handle+0x1 (/srv)\n\n`;
  writeFileSync(join(folder, "sleeper.txt"), Array.from({ length: 30 }, sample).join(""));
  return join(folder, "sleeper.txt");
}

for (const [trace, extension, ...words] of [
  [DOTNET, "speedscope.json"],
  [DOTNET, "speedscope.json", "--weight", "bytes"],
  [DOTNET, "folded"],
  [DOTNET, "pprof"],
  [SCRIPT, "speedscope.json"],
  [SCRIPT, "speedscope.json", "--event", "page-faults"],
  [sleeper(), "json"],
  ["examples/game.capture.gz", "speedscope.json"],
  [touching(), "json"],
]) {
  test(`speedscope agrees with top on ${trace.split("/").at(-1)} as ${[extension, ...words].join(" ")}`, async () => {
    const path = join(folder, `out.${extension}`);
    tables("export", trace, "-o", path, ...words);
    const { summary, functions } = tables("top", trace, ...words);
    const weights = await imported(path);
    near(sum(weights.values()), summary[0].total, "the total");
    for (const row of functions.slice(0, 3)) near(weights.get(row.function), row.self, row.function);
  });
}
