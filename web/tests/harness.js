// Starts `weft view` and Chromium.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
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
  page.setDefaultTimeout(20000);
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
