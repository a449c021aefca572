// Starts `weft view` and a browser: Chromium, or Firefox if WEFT_BROWSER says so. WEFT_PIXEL_RATIO sets the screen's.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import assert from "node:assert/strict";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { after } from "node:test";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import playwright from "playwright-core";

process.setMaxListeners(0);

const TIMEOUT_MS = Number(process.env.WEFT_TIMEOUT_MS ?? 30000);

export const IS_FIREFOX = process.env.WEFT_BROWSER === "firefox";
export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const WEFT = join(process.env.WEFT_BUILD ?? join(ROOT, "build"), "weft");

export function tables(...words) {
  return JSON.parse(execFileSync(WEFT, [...words, "--format", "json"], { cwd: ROOT, stdio: "pipe", maxBuffer: 1e9 }));
}

export async function serve(...words) {
  const server = spawn(WEFT, ["view", "--no-open", ...words], { cwd: ROOT, stdio: ["ignore", "pipe", "ignore"] });
  const ended = once(server, "exit");
  process.once("exit", () => server.kill());
  const [url] = await Promise.race([once(createInterface(server.stdout), "line"), ended]);
  if (typeof url !== "string") throw new Error(`weft view ${words.join(" ")} ended with ${url}`);
  return { url, stop: () => (server.kill(), ended) };
}

function program(...names) {
  return names
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);
}

/** Playwright's usual Firefox is a build of its own. One from Debian is driven through WebDriver BiDi. */
export function launch() {
  if (IS_FIREFOX)
    return playwright._bidiFirefox.launch({
      executablePath: program("firefox-esr", "firefox"),
      firefoxUserPrefs: { "ui.useOverlayScrollbars": 1 },
    });
  return playwright.chromium.launch({
    executablePath: process.env.CHROMIUM ?? program("chromium"),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

/** Runs Python beside the command line's tests, which have the writers of each format. */
export function python(...words) {
  return execFileSync("/usr/bin/python3", ["-B", ...words], { cwd: join(ROOT, "tests/cli"), maxBuffer: 1e9 });
}

/** The bytes of a trace that a Python expression makes, as `made("test_waits", "piped()")`. */
export function made(module, expression) {
  return python("-c", `import sys; from ${module} import *; sys.stdout.buffer.write(bytes(${expression}))`);
}

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "weft-"));
  process.once("exit", () => rmSync(folder, { recursive: true }));
  return folder;
}

/** Until no request is under way, and the canvases have been drawn. */
export async function settle(page) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (let calm = 0; calm < 3;) {
    assert.ok(
      Date.now() < deadline,
      `the page does not come to rest: ${[...page.pending].map((request) => request.url())}`,
    );
    const isBusy = await page.evaluate(
      () =>
        new Promise((done) => requestAnimationFrame(() => done(Boolean(document.querySelector("[aria-busy=true]"))))),
    );
    calm = isBusy || page.pending.size > 0 ? 0 : calm + 1;
  }
}

/** A page that keeps its errors, and whatever it asked of another server, in `faults`. */
export async function open(browser, url, options = {}) {
  const page = await browser.newPage({
    viewport: { width: 1410, height: 860 },
    deviceScaleFactor: Number(process.env.WEFT_PIXEL_RATIO ?? 1),
    ...options,
  });
  Object.assign(page, { faults: [], pending: new Set() });
  page.setDefaultTimeout(TIMEOUT_MS);
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on(
    "console",
    (message) => message.text().includes("Content Security Policy") && page.faults.push(message.text()),
  );
  page.on("request", (request) => {
    if (request.isNavigationRequest()) page.pending.clear(); // those of the page before may never end
    page.pending.add(request);
    if (new URL(request.url()).origin !== new URL(url).origin) page.faults.push(request.url());
  });
  for (const event of ["requestfinished", "requestfailed"]) page.on(event, (request) => page.pending.delete(request));
  await page.goto(url);
  await settle(page);
  return page;
}

/** Gives a function that opens a trace in a page, for one test. A trace that is bytes, or has a line break, is a file's content. */
export function usePages() {
  const browser = launch();
  const folder = temporaryFolder();
  after(async () => (await browser).close());
  const saved = (word, index) => {
    if (typeof word === "string" && !word.includes("\n")) return word;
    writeFileSync(join(folder, `trace${index}`), word);
    return join(folder, `trace${index}`);
  };
  return async (test, words, hash = "", options = {}) => {
    const server = await serve(...[words].flat().map(saved));
    const page = Object.assign(await open(await browser, `${server.url}#${hash}`, options), { server });
    test.after(async () => {
      await page.close();
      await server.stop();
      assert.deepEqual(page.faults, []);
    });
    return page;
  };
}

/** Waits for the text of the first match to hold the pattern. */
export async function shows(locator, pattern) {
  await locator
    .filter({ hasText: pattern })
    .first()
    .waitFor()
    .catch(async () => assert.fail(`${pattern} is not in ${await locator.allTextContents()}`));
}

/** The cells of a table's rows, once the page is calm. */
export async function cells(page, label) {
  await settle(page);
  return page
    .getByRole("table", { name: label, exact: true })
    .evaluate((table) => [...table.tBodies[0].rows].map((row) => [...row.cells].map((cell) => cell.textContent)));
}

export function button(page, name) {
  return page.getByRole("button", { name, exact: true });
}

export const tracks = (page) => page.getByLabel("Tracks");
export const panel = (page) => page.getByLabel("Selection", { exact: true });

/** A place on the tracks, by a share of their width. */
export async function at(page, share, y) {
  await settle(page);
  return { position: { x: (await tracks(page).boundingBox()).width * share, y } };
}

/** Its colour, as "red,green,blue,alpha". */
export async function pixel(page, share, y) {
  const { position } = await at(page, share, y);
  return tracks(page).evaluate((canvas, { x, y }) => {
    const ratio = canvas.width / canvas.clientWidth;
    return canvas
      .getContext("2d")
      .getImageData(x * ratio, y * ratio, 1, 1)
      .data.join();
  }, position);
}

/** A Chrome trace of slices, each as [name, thread's name, start in ms, length in ms, other fields]. */
export function slices(list) {
  const threads = [...new Set(list.map(([, thread]) => thread))];
  const names = threads.map((name, i) => ({ ph: "M", name: "thread_name", pid: 1, tid: i + 1, args: { name } }));
  const events = list.map(([name, thread, ms, length, more]) => ({
    ph: "X",
    name,
    pid: 1,
    tid: threads.indexOf(thread) + 1,
    ts: 1000 * ms,
    dur: 1000 * length,
    ...more,
  }));
  return `${JSON.stringify([...names, ...events])}\n`;
}
