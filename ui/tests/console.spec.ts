// The query console, and getting in.

import { readFileSync } from "node:fs";
import { expect, test } from "./support";

const ENDLESS = "select max(value % 7) from range(1000000000000000)";

test("a query is completed, mended, followed and downloaded", async ({ explore, page }) => {
  const ui = await explore("after.hprof");
  await ui.follow("Console");
  const editor = page.getByRole("textbox", { name: "Query" });
  await editor.pressSequentially("select this from Theatre$Boo");
  await page.getByRole("option", { name: /Theatre\$Booking/ }).click();
  await editor.pressSequentially(" where gue");
  await page.getByRole("option", { name: /^guest/ }).click();
  await expect(editor).toHaveText('select this from "Theatre$Booking" where guest');

  await ui.run("select name,\n  nome from classes");
  await expect(page.getByRole("alert")).toContainText("nome");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("nome");

  await ui.run(`select this, guest, class_name(this) from "Theatre$Booking" where guest like 'guest-299_' order by 2`);
  await expect(ui.region("Result")).toContainText("10 rows");
  await ui.expectAccessible();
  const saved = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download as CSV" }).click();
  expect(readFileSync(await (await saved).path(), "utf8").split("\n")[10]).toMatch(
    /^0x\w+,guest-2999,Theatre\$Booking$/,
  );

  await ui.follow("Theatre$Booking");
  await expect(ui.region("The class")).toContainText("3,000");
  await page.goBack();
  await ui.follow(/^Theatre\$Booking 0x/);
  await expect(ui.rows(/^guest/)).toContainText("guest-2990");
  await page.goBack();
  await ui.follow("Paths to this");
  await expect(ui.rows("Theatre.bookings").getByRole("gridcell").nth(1)).toHaveText("10");
});

test("it runs OQL, saved queries with parameters, its history, and the SQL of a view", async ({ explore, page }) => {
  const ui = await explore("after.hprof");
  await ui.follow("Console");
  await page.getByRole("combobox", { name: "Language" }).selectOption("oql");
  await ui.run("select toString(s.tonight.title) from Theatre$Stage s");
  await expect(ui.rows()).toHaveText(["The Tempest"]);

  await ui.follow(/^histogram/);
  await expect(ui.rows().first()).toContainText("byte[]");
  await page.getByRole("textbox", { name: "$pattern" }).fill("Booking");
  await page.keyboard.press("Enter");
  await expect(ui.rows()).toHaveText([/Theatre\$Booking3000/]);

  await page.getByRole("button", { name: "History" }).click();
  await ui.follow(/tonight/);
  await expect(ui.rows()).toHaveText(["The Tempest"]);

  await ui.follow("Threads");
  await ui.filter("prompter");
  await page.getByRole("button", { name: "SQL of Threads" }).click();
  await ui.expectAccessible();
  await ui.follow("Open in console");
  await expect(ui.rows()).toHaveText([/prompter.*TIMED_WAITING/]);
});

test("Cancel stops a query, and so does closing the tab", async ({ explore, page }) => {
  const ui = await explore("--demo");
  const running = (queries: number) => expect.poll(async () => (await ui.server.status()).queries).toBe(queries);
  await ui.settle();
  await ui.follow("Console");
  await ui.run(ENDLESS);
  await running(1);
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(ui.region("Result")).toContainText("cancelled");
  await running(0);
  await page.getByRole("button", { name: "Run" }).click();
  await running(1);
  await page.close();
  await running(0);
});

test("the token leaves the address, a new tab gets in, and a stranger does not", async ({ explore, page, browser }) => {
  const ui = await explore("--demo");
  expect(page.url()).not.toContain("token");

  // Another site could link here, so the query waits for the user.
  const tab = await page.context().newPage();
  await tab.goto(`${ui.server.origin}/#/console?sql=select+count(*)+from+Book`);
  await expect(tab.getByRole("textbox", { name: "Query" })).toHaveText("select count(*) from Book");
  await expect(tab.getByText("Write a query")).toBeVisible();
  await tab.getByRole("button", { name: "Run" }).click();
  await expect(tab.getByRole("gridcell")).toHaveText("400");

  const stranger = await browser.newPage();
  await stranger.goto(`${ui.server.origin}/#/classes`);
  await expect(stranger.getByRole("heading")).toHaveText("This page needs its token");
  await stranger.goto(ui.server.link);
  await expect(stranger.getByRole("heading", { level: 1 })).toHaveText("demo");
  await stranger.close();
});
