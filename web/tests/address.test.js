// The address holds the whole view.
import assert from "node:assert/strict";
import { test } from "node:test";
import { at, button, panel, settle, shows, slices, tracks, usePages } from "./harness.js";

const view = usePages();

/** Sixty threads, each 24 pixels high, under a heading of 26. */
const MANY = slices(Array.from({ length: 60 }, (_, i) => [`job ${i}`, `t${i}`, 0, 100]));

const stored = async (page) => (await page.waitForTimeout(300), settle(page));
const names = async (page) => (
  await settle(page),
  page.locator(".header:not(.group) .name > :first-child").allTextContents()
);

/** The address holds whole pixels, and Firefox may rest between two. */
async function isScrolledTo(page, box, cssPx) {
  await settle(page);
  const top = await page.locator(box).evaluate((element) => element.scrollTop);
  assert.ok(Math.abs(top - cssPx) < 1, `${box} is scrolled to ${top}, not ${cssPx}`);
}

test("a reload, Back and a new tab keep the vertical position", async (t) => {
  const page = await view(t, MANY, "view=timeline");
  await tracks(page).click(await at(page, 0.5, 38));
  await shows(panel(page), "job 0");
  await page.locator(".scroller").evaluate((box) => box.scrollTo(0, 600));
  await stored(page);
  await page.reload();
  await tracks(page).waitFor();
  await isScrolledTo(page, ".scroller", 600);
  const other = await view(t, MANY, page.url().split("#")[1]);
  await isScrolledTo(other, ".scroller", 600);
  await button(page, "SQL").click();
  await page.goBack();
  await tracks(page).waitFor();
  await isScrolledTo(page, ".scroller", 600);
});

test("so do they on a page of cards", async (t) => {
  const page = await view(t, "examples/net10-workstation.nettrace.gz", "view=dotnet");
  await page.locator("main").evaluate((box) => box.scrollTo(0, 300));
  await stored(page);
  await page.reload();
  await page.getByRole("table", { name: "Reasons" }).waitFor();
  await isScrolledTo(page, "main", 300);
  await button(page, "Profile").click();
  await isScrolledTo(page, "main", 0);
  await page.goBack();
  await isScrolledTo(page, "main", 300);
});

test("a selection does not undo a Hide or a filter", async (t) => {
  const page = await view(t, MANY, "view=timeline");
  await tracks(page).click(await at(page, 0.5, 38));
  await button(page, "Hide t0 1").press("Enter");
  await page.getByLabel("Filter threads").fill("t59");
  await stored(page);
  await page.reload();
  await shows(panel(page), "job 0");
  assert.deepEqual(await names(page), ["t59"]);
  await page.goBack();
  await button(page, "Show 1 hidden").waitFor();
  assert.equal((await names(page))[0], "t1");
});

test("Back undoes a zoom by itself, and the counter follows the match", async (t) => {
  const page = await view(t, MANY, "view=timeline&find=job");
  for (const count of ["1 of 60", "2 of 60"]) {
    await button(page, "Next match").click();
    await shows(page.locator("output"), count);
  }
  await button(page, "Zoom in").click();
  await shows(page.locator(".strip [role=status]"), /^50.0 ms/);
  await page.goBack();
  await shows(page.locator(".strip [role=status]"), /^100 ms/);
  await shows(panel(page).locator("h2"), "job 1");
  await page.goBack();
  await shows(page.locator("output"), "1 of 60");
});

test("SQL that was not run outlasts a reload", async (t) => {
  const page = await view(t, MANY, "view=sql");
  const editor = page.getByRole("textbox", { name: "SQL" });
  for (const text of ["select 1,\n 'not run'", ""]) {
    await editor.fill(text);
    await stored(page);
    await page.reload();
    assert.equal(await editor.inputValue(), text);
  }
});
