// A finding opens on its evidence.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { button, cells, made, python, ROOT, settle, shows, tables, temporaryFolder, usePages } from "./harness.js";

const view = usePages();
const DOTNET = "examples/net10-workstation.nettrace.gz";
const CASES = JSON.parse(python("rule_traces.py", temporaryFolder()));

/** The text that is on the screen without scrolling, but for the finding's own sentence. */
async function seen(page) {
  await settle(page);
  return page.evaluate(() =>
    [...document.querySelectorAll("main .card:not(.finding) :is(td, p, li, h2)")]
      .filter((element) => element.getBoundingClientRect().bottom <= document.documentElement.clientHeight)
      .map((element) => ` ${element.textContent} `)
      .join("|"),
  );
}

/** The first time, size or share of a sentence, or else its first number. A moment or a threshold is no figure. */
function figureOf(message) {
  const plain = message.replace(/\([^ ]+:\d+\)|20 ms or more|gen \d/g, "");
  return (/\d[\d,.]*( (ns|µs|ms|s|kB|MB)\b|%|(?= times))/.exec(plain) ?? / \d[\d,.]* /.exec(plain))[0].trim();
}

test("each rule has a case", () => {
  const rules = [...readFileSync(`${ROOT}/docs/findings.md`, "utf8").matchAll(/^\| `(\w+)` \|/gm)].map(
    ([, rule]) => rule,
  );
  assert.deepEqual(CASES.flatMap(([own]) => own).sort(), rules.sort());
});

for (const [rules, words] of CASES) {
  test(`one click shows the figure and the culprit of ${rules.join(", ")}`, async (t) => {
    const { findings } = tables("report", ...words, "--table", "findings");
    const page = await view(t, words);
    for (const rule of rules) {
      const finding = findings.find((one) => one.rule === rule);
      assert.ok(finding, `${rule} is not found`);
      await page
        .locator(".findings button")
        .nth(finding.rank - 1)
        .click();
      await shows(page.locator("h1"), finding.message);
      const text = await seen(page);
      assert.match(
        text,
        new RegExp(`[ (]${figureOf(finding.message).replace(".", "\\.")}[ ,;.)]`),
        `${rule}: ${finding.message}\n${text}`,
      );
      const culprit = finding.stack_id !== null && /\w+(?=>|\(|$)/.exec(finding.culprit ?? "")?.[0];
      if (culprit) assert.ok(text.includes(culprit), `${rule}: ${culprit} is not in ${text}`);
      assert.deepEqual(await page.getByRole("alert").allTextContents(), []);
      await page.goBack();
    }
  });
}

test("a second click shows the culprit's line in its source", async (t) => {
  const page = await view(t, ["examples/journal.weft.zip", "--source", "bench/workloads/causes/known"]);
  await page.locator(".findings button").first().click();
  await button(page, "Show line 8 in the profile").click();
  await shows(page.getByRole("button", { pressed: true }), "Wall time");
  const marked = page.getByRole("table", { name: "Source" }).locator("[aria-selected=true]");
  await shows(marked, /8.*fsync/);
  assert.ok((await marked.boundingBox()).y < 500);
});

test("the JIT's finding has only compilations that a caller waited for", async (t) => {
  const page = await view(t, DOTNET);
  await page.getByText("for the JIT").click();
  const waited = tables("query", DOTNET, "--sql", "select distinct tier from jit where not background").rows;
  const tiers = (await cells(page, "By tier")).map((row) => row.at(-1));
  assert.deepEqual(tiers.sort(), waited.map(({ tier }) => tier).sort());
  assert.ok(tables("jit", DOTNET).tiers.length > tiers.length);
});

test("the hottest code's page does not name the spinning of the pool", async (t) => {
  const page = await view(t, DOTNET);
  await page.getByText("apart from idle pool threads that spin").click();
  assert.doesNotMatch(await seen(page), /SpinWaiter/);
  await button(page, "Open in Profile").click();
  await shows(page.locator(".card p"), /HotLoop and what it calls have .* 31.0% of all samples in managed code/);
});

test("starvation keeps the pool's threads, and shows the call that blocks", async (t) => {
  const page = await view(t, made("rule_traces", "troubled()"));
  await page.getByText("was starved once").click();
  await shows(page.getByRole("list", { name: "Stack" }), /^Thread.Sleep.*Users.Profile/);
  await button(page, "Open in Profile").click();
  assert.deepEqual((await cells(page, "Functions")).map((row) => row.at(-1)).sort(), [
    "Thread.Sleep",
    "ThreadPoolWorkQueue.Dispatch",
    "Users.Profile",
  ]);
});

test("a rule of the user's opens too", async (t) => {
  const page = await view(t, [DOTNET, "--rules", "select 'Too <b>many</b>.' as message, 9e9 as stake_dur\n"]);
  await page.getByText("Too <b>many</b>.").click();
  await shows(page.locator("h1"), "Too <b>many</b>.");
  assert.equal(await page.getByRole("alert").count(), 0);
});
