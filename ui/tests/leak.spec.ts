// From a dump to its leak, and to why one object is alive. The figures are those of Theatre.java.

import { expect, test } from "./support";

test("the overview leads to the leak, its entries and its path", async ({ explore, page }) => {
  const ui = await explore("after.hprof");
  const findings = ui.region("Findings");
  await expect(findings.locator("summary").first()).toContainText("Theatre.bookings");
  await expect(ui.region("Largest classes").getByRole("row").first()).toContainText("byte[]");
  await expect(ui.region("Threads")).toContainText("prompter");
  await page.getByRole("button", { name: /^Theatre\$Booking × 3,000, 23\.7 MiB/ }).click();
  await expect(ui.region("Who holds what")).toContainText("3,000 instances of Theatre$Booking");
  await ui.expectAccessible();

  await ui.link("Show", findings).click();
  await expect(ui.rows().first()).toBeVisible();
  await page.goBack();

  await ui.search("Theatre", /^Class Theatre$/);
  await ui.follow(/^class Theatre 0x/, /^HashMap 0x\w+ size 3,000/);
  await expect(ui.region("Path from a GC root")).toContainText(/class Theatre.*bookings.*HashMap/);
  await ui.filter("booking-2718");
  await expect(ui.rows()).toHaveCount(1);
  await ui.expand("booking-2718");
  await expect(ui.rows(/^guest/)).toContainText('"guest-2718"');
  await expect(ui.rows(/^number/)).toContainText(`${2n ** 63n - 1n - 2718n}`);
  await expect(ui.rows(/^ticket/)).toContainText(/byte\[8,192\].*8\.0 KiB/);
  await ui.expectAccessible();
});

test("ignoring a reference shows the next path, until none is left", async ({ explore, page }) => {
  const ui = await explore("after.hprof");
  await ui.openClass("Theatre$Stage");
  await ui.follow(/^Theatre\$Stage 0x/, /^Theatre\$Play 0x/);
  const path = ui.region("Path from a GC root");
  await expect(path).toContainText(/stage.*tonight/);
  await ui.link(/^Ignore this reference: .*tonight/).click();
  await expect(path).toContainText(/season.*elementData.*\[0\]/);
  await ui.link(/^Ignore this reference: .*season/).click();
  await expect(path).toContainText("No other path is left");
  await expect(path).toContainText(/Theatre\$Stage → Theatre\$Play.*class Theatre → ArrayList/);
  await ui.expectAccessible();

  await page.goBack();
  await page.reload();
  await expect(path).toContainText(/season.*elementData/);
  await ui.follow("Restore all");
  await expect(path).toContainText(/stage.*tonight/);

  await ui.follow("Referrers");
  await expect(ui.rows()).toHaveCount(2);
  await ui.expand("tonight");
  await expect(ui.rows("class Theatre")).toContainText("stage");
});

test("a long path is folded, and says by how much", async ({ explore }) => {
  const ui = await explore("after.hprof");
  await ui.openClass("Theatre$LastSeat");
  await ui.follow(/^Theatre\$LastSeat 0x/);
  await expect(ui.rows(/^row/)).toContainText("'Z'");
  const path = ui.region("Path from a GC root");
  // It is the 401st of the list, so 401 nodes lead to it.
  const skipped = Number.parseInt((await path.getByText(/more steps/).textContent()) ?? "", 10);
  expect(skipped + (await path.getByRole("link", { name: /^LinkedList\$Node/ }).count())).toBe(401);
});

test("the dominator tree opens by keyboard, and Back finds it as it was", async ({ explore, page }) => {
  const ui = await explore("after.hprof");
  await page.keyboard.press("2");
  await expect(ui.rows().first()).toContainText("class Theatre");
  await page.keyboard.press("ArrowDown");
  for (const below of [/bookings HashMap/, /table HashMap\$Node\[/, /× java\.util\.HashMap\$Node/]) {
    await page.keyboard.press("ArrowRight");
    await expect(ui.rows(below).first()).toBeVisible();
    await page.keyboard.press("ArrowRight");
  }
  await ui.expectAccessible();
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("java.util.HashMap$Node[]");
  await page.goBack();
  const group = ui.rows(/× java\.util\.HashMap\$Node/).first();
  await group.hover();
  await ui.link("Paths", group).click();
  await expect(ui.rows("Theatre.bookings")).toBeVisible();
});

test("merged paths tell who holds the instances of a class", async ({ explore }) => {
  const ui = await explore("after.hprof");
  await ui.openClass("Theatre$Play");
  await expect(ui.region("The class")).toContainText("Instances2,000");
  await ui.follow("Merged paths");
  await expect(ui.rows("Theatre.season")).toContainText("1,999");
  await expect(ui.rows("Theatre.stage").getByRole("gridcell").nth(1)).toHaveText("1");
  await ui.expectAccessible();
  await ui.follow("Retained set");
  await expect(ui.rows("Theatre$Play").getByRole("gridcell").nth(1)).toHaveText("2,000");
});

test("two snapshots show what grew", async ({ explore, page }) => {
  const ui = await explore("before.hprof", "after.hprof");
  await expect(ui.rows("Theatre.bookings")).toContainText("+2,000");
  await expect(ui.region("Findings")).toContainText("since the baseline");
  await ui.follow("Dominators");
  await expect(ui.rows("class Theatre").first()).toContainText(/\+1[56]\.\d MiB/);
  await ui.follow("Classes");
  await ui.filter("Theatre$");
  await expect(ui.rows("Theatre$Booking")).toContainText(/3,000.*\+2,000/);
  await ui.follow("Growth");
  await expect(ui.rows().first()).toContainText("Theatre.bookings");
  await ui.expectAccessible();

  await page.getByRole("combobox", { name: "Snapshot" }).selectOption("before.hprof");
  await ui.openClass("Theatre$Booking");
  await expect(ui.region("The class")).toContainText("Instances1,000");
});
