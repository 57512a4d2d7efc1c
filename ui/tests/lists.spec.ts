// Lists: paging, sorting, filtering, and what they say when a snapshot cannot answer.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OOPSQL } from "./server";
import { expect, test } from "./support";

test("classes sort, filter and group, and the address keeps that", async ({ explore, page }) => {
  const ui = await explore("after.hprof");
  await ui.follow("Classes");
  await ui.filter("theatre$");
  await page.getByRole("button", { name: "Objects" }).click();
  await page.reload();
  await expect(ui.rows().nth(0)).toContainText("Theatre$Booking3,000");
  await expect(ui.rows().nth(1)).toContainText("Theatre$Play2,000");
  await ui.follow("By package");
  await ui.expand("(no package)");
  await expect(ui.rows("Theatre$Play")).toBeVisible();
  await ui.follow("By loader");
  await expect(ui.rows()).toHaveText([/AppClassLoader/]);
  await ui.filter("no such thing");
  await expect(page.getByText("No class has “no such thing” in it.")).toBeVisible();
});

test("a long array is paged, and only the rows in sight are drawn", async ({ explore, page }) => {
  const ui = await explore("after.hprof");
  const [address] = await ui.server.column("select address from int_arrays where length = 5000");
  await ui.search(`${address}`, /^Object/);
  await expect(ui.rows("[12]")).toContainText("144");
  for (const rows of [400, 600]) {
    await page.getByRole("treegrid").press("End");
    await expect(page.getByText(`First ${rows} rows`)).toBeVisible();
  }
  await expect(ui.rows("[399]")).toContainText(`${399 * 399}`);
  expect(await ui.rows().count()).toBeLessThan(60);
  await page.getByRole("button", { name: "Index" }).click();
  await page.getByRole("button", { name: "Index" }).click();
  await expect(ui.rows().first()).toContainText(`[4999]${4999 * 4999}`);
});

test("a thread opens into its stack and locals", async ({ explore }) => {
  const ui = await explore("after.hprof");
  await ui.follow("Threads");
  await ui.filter("Theatre.prompt");
  await expect(ui.rows()).toHaveText([/prompter.*timed waiting/]);
  await ui.expand("prompter");
  await ui.expand("Theatre.prompt");
  await ui.expectAccessible();
  await ui.follow(/^Theatre\$Script 0x/);
  await expect(ui.region("Path from a GC root")).toContainText(/"prompter".*local in Theatre\.prompt/);
});

test("text is found, and so is the waste of its copies", async ({ explore, page }) => {
  const ui = await explore("after.hprof");
  await ui.search("GUEST-2718", /^Text/);
  await ui.link(/^String 0x/, ui.rows("guest-2718")).click();
  await expect(ui.region("Path from a GC root")).toContainText(/bookings.*Booking.*guest/);
  await ui.follow("Waste", "Duplicate strings");
  await expect(ui.rows().first()).toContainText(/2,001.*Early Modern English/);
  await page.getByRole("button", { name: "Copies" }).click();
  await ui.filter("modern");
  await expect(ui.rows()).toHaveText([/2,001/]);
  await ui.expectAccessible();
});

for (const snapshots of [["before.hprof"], ["--demo"]]) {
  test(`every tab of every list answers on ${snapshots}`, async ({ explore, page }) => {
    const ui = await explore(...snapshots);
    for (const name of ["Dominators", "Threads", "Loaders", "Waste"]) {
      await ui.link(name, page.getByRole("banner")).click();
      await expect(page.getByRole("heading", { name })).toBeVisible();
      for (const tab of await page.getByRole("navigation", { name: "Views" }).getByRole("link").all()) {
        await tab.click();
        await expect(tab).toHaveAttribute("aria-current", "page");
        await ui.settle();
        await expect(page.getByRole("alert")).toHaveCount(0);
      }
    }
  });
}

test("classes and threads show while the graph is being built", async ({ explore, page }) => {
  const ui = await explore("after.hprof");
  // A small dump is indexed too soon to watch, so the server's word on that is replaced.
  const building = {
    pending: ["dominators", "paths", "totals"],
    phase: { name: "Finding dominators", done: 1, total: 4, left: "12 s left" },
  };
  await page.route(/api\/(open|status)/, async (route) => {
    await route.fulfill({ json: { ...(await (await route.fetch()).json()), ...building } });
  });
  const asked: string[] = [];
  await page.goto("about:blank");
  page.on("request", (request) => asked.push(request.postData() ?? ""));
  await page.goto(ui.server.link);
  await expect(ui.region("Largest classes")).toContainText("Theatre$Booking");
  await expect(ui.region("Threads")).toContainText("prompter");
  await expect(ui.region("Who holds what").getByRole("progressbar")).toHaveAttribute("value", "1");
  await expect(ui.region("Who holds what")).toContainText("12 s left");
  await ui.follow("Theatre$Booking", /^Theatre\$Booking 0x/);
  await expect(ui.rows(/^guest/)).toBeVisible();
  expect(asked.filter((body) => /retained_size\(|reachable|dominator|path_steps/.test(body))).toEqual([]);
  await page.unrouteAll({ behavior: "wait" });
  await expect(ui.rows(/^ticket/)).toContainText("8.0 KiB");
});

test("a snapshot that lacks something says so", async ({ explore, page, dumps }) => {
  const whole = readFileSync(join(dumps, "before.hprof"));
  writeFileSync(join(dumps, "cut.hprof"), whole.subarray(0, whole.length - (2 << 20)));
  await explore("cut.hprof");
  await expect(page.getByRole("main").getByRole("status").first()).toContainText("cut off");

  execFileSync(OOPSQL, ["export", "before.hprof", "redacted.hprof", "--redact", "--no-cache"], { cwd: dumps });
  const ui = await explore("redacted.hprof");
  await ui.follow("Waste", "Duplicate strings");
  await expect(page.locator(".listing")).toContainText("redacted");
  await ui.expectAccessible();
  await ui.search("0x8", /^Object/);
  await expect(page.getByRole("alert")).toContainText(/no object at 0x8/);
});
