// Times the viewer on a large trace and on one a tenth of its size: bench.js LARGE SMALL. Exits 1 if a bar is missed.
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { launch, open, serve, settle, tables } from "./tests/harness.js";

const [ZOOMS, SCREENS] = [[1, 4, 16, 64, 256, 1e3, 1e4, 1e5, 1e6], 200];
const VIEWPORT = { width: 1920, height: 1080 };

function report(label, value, unit, most) {
  const isMissed = value > most;
  console.log(
    `${label.padEnd(52)}${value.toFixed(unit === "x" ? 2 : 1).padStart(8)} ${unit.padEnd(3)}${most ? `bar ${most}` : ""}${isMissed ? "  MISSED" : ""}`,
  );
  if (isMissed) process.exitCode = 1;
}

async function timed(work) {
  const start = performance.now();
  return [await work(), performance.now() - start];
}

function p95(times) {
  return times.sort((a, b) => a - b)[Math.floor(times.length * 0.95)];
}

/** The page's own requests for tracks, as it is scrolled from top to bottom. */
async function screensOf(page) {
  const urls = [];
  page.on("request", (request) => request.url().includes("/api/tiles") && urls.push(new URL(request.url())));
  for (let i = 0; i < 8; i++) {
    await page.locator(".scroller").evaluate((box) => box.scrollBy(0, box.scrollHeight / 8));
    await settle(page);
  }
  return urls.slice();
}

/** It reads every answer into one buffer: Node's own client pauses to collect garbage for longer than an answer takes. */
function asker(address) {
  const buffer = Buffer.alloc(1 << 20);
  let [left, done] = [];
  const callback = (size) => {
    if (left === undefined) {
      const head = buffer.latin1Slice(0, buffer.indexOf("\r\n\r\n") + 4);
      if (!head.startsWith("HTTP/1.1 200")) throw new Error(head);
      left = head.length + Number(/Content-Length: (\d+)/.exec(head)[1]);
    }
    if ((left -= size) === 0) done();
  };
  const socket = connect({
    host: "127.0.0.1",
    port: new URL(address).port,
    noDelay: true,
    onread: { buffer, callback },
  });
  return (url) =>
    new Promise((resolve) => {
      [left, done] = [undefined, resolve];
      socket.write(`GET ${url.pathname}${url.search} HTTP/1.1\r\nHost: ${url.host}\r\n\r\n`);
    });
}

async function screenMs(ask, screens, zoom, round) {
  const url = new URL(screens[round % screens.length]);
  const [start, end] = ["start", "end"].map((name) => BigInt(url.searchParams.get(name)));
  const span = (end - start) / BigInt(zoom);
  const from = start + ((end - start - span) * BigInt((round * 37) % SCREENS)) / BigInt(SCREENS);
  url.searchParams.set("start", from);
  url.searchParams.set("end", from + span);
  return (await timed(() => ask(url)))[1];
}

/** The largest of the renderers, by its share of memory. */
async function pageMb(browser) {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const sizes = processInfo
    .filter(({ type }) => type === "renderer")
    .map(({ id }) => /Pss: +(\d+)/.exec(readFileSync(`/proc/${id}/smaps_rollup`, "utf8"))[1]);
  return (Math.max(...sizes) * 1024) / 1e6;
}

/** Loading is what `weft report` needs too. Each time is the best of three. */
async function firstPictures(browser, trace) {
  const times = { load: [], serve: [], overview: [], timeline: [] };
  for (let i = 0; i < 3; i++) {
    times.load.push((await timed(() => tables("report", trace, "--table", "findings")))[1]);
    const [server, serveMs] = await timed(() => serve(trace));
    times.serve.push(serveMs);
    for (const view of ["overview", "timeline"]) {
      const page = await open(browser, `${server.url}#view=${view}`, { viewport: VIEWPORT });
      times[view].push(await page.evaluate(() => performance.now()));
      await page.close();
    }
    await server.stop();
  }
  const best = (name) => Math.min(...times[name]);
  for (const view of ["overview", "timeline"])
    report(`from the end of loading to a drawn ${view}`, best("serve") - best("load") + best(view), "ms", 1000);
}

const [large, small] = process.argv.slice(2);
const browser = await launch();
const servers = [];
try {
  console.log(`\nThe viewer, at ${VIEWPORT.width} x ${VIEWPORT.height}`);
  await firstPictures(browser, large);
  for (const trace of [large, small]) servers.push(await serve(trace));
  const screens = [];
  for (const server of servers) {
    const page = await open(browser, `${server.url}#view=timeline`, { viewport: VIEWPORT });
    screens.push(await screensOf(page));
    if (server === servers[0]) {
      const frames = page.evaluate(
        () =>
          new Promise((done) => {
            const times = [];
            const note = (now) =>
              times.push(now) > 1 && now - times[0] > 5000 ? done(times.length) : requestAnimationFrame(note);
            requestAnimationFrame(note);
          }),
      );
      for (const key of "wdsw") await page.keyboard.press(key, { delay: 1300 });
      report("frames a second while zooming, with no GPU", (await frames) / 5, "");
      report("the page, after scrolling and zooming", await pageMb(browser), "MB", 200);
    }
    await page.close();
  }
  await browser.close();
  const askers = servers.map(({ url }) => asker(url));
  const slowest = [0, 0];
  for (const zoom of ZOOMS) {
    const times = [[], []];
    for (let round = 0; round < SCREENS; round++) {
      for (const side of [0, 1]) times[side].push(await screenMs(askers[side], screens[side], zoom, round));
    }
    report(`a screen at zoom ${zoom}, 95th percentile`, p95(times[0]), "ms", 16);
    report("  on a tenth of the trace", p95(times[1]), "ms");
    times.forEach((own, side) => (slowest[side] = Math.max(slowest[side], p95(own))));
  }
  report("the slowest zoom, against that of the tenth", slowest[0] / slowest[1], "x", 1.5);
} finally {
  await browser.close();
  for (const server of servers) await server.stop();
}
