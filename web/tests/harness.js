// Starts `weft view` and Chromium.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import assert from "node:assert/strict";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { after } from "node:test";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

process.setMaxListeners(0);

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

export function launch() {
  const executablePath =
    process.env.CHROMIUM ??
    process.env.PATH.split(delimiter)
      .map((folder) => join(folder, "chromium"))
      .find(existsSync);
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Until no request is under way, and the canvases have been drawn. */
export async function settle(page) {
  for (let calm = 0; calm < 3;) {
    const isBusy = await page.evaluate(
      () =>
        new Promise((done) => requestAnimationFrame(() => done(Boolean(document.querySelector("[aria-busy=true]"))))),
    );
    calm = isBusy || page.requests > 0 ? 0 : calm + 1;
  }
}

/** A page that keeps its errors, and whatever it asked of another server, in `faults`. */
export async function open(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 860 }, ...options });
  Object.assign(page, { faults: [], requests: 0 });
  page.setDefaultTimeout(30000);
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on(
    "console",
    (message) => message.text().includes("Content Security Policy") && page.faults.push(message.text()),
  );
  page.on("request", (request) => {
    page.requests++;
    if (new URL(request.url()).origin !== new URL(url).origin) page.faults.push(request.url());
  });
  for (const event of ["requestfinished", "requestfailed"]) page.on(event, () => page.requests--);
  await page.goto(url);
  await settle(page);
  return page;
}

/** Gives a function that opens a trace in a page, for one test. A trace that has a line break is a file's content. */
export function usePages() {
  const browser = launch();
  const folder = mkdtempSync(join(tmpdir(), "weft-"));
  after(async () => {
    await (await browser).close();
    rmSync(folder, { recursive: true });
  });
  const saved = (word, index) => {
    if (!word.includes("\n")) return word;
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
