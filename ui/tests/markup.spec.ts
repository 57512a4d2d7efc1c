// A heap whose strings, and whose names of a class, a field and a thread, are HTML.

import { expect, test } from "./support";

const TEXT = `<img src=x onerror="document.title='owned'">`;
const CLASS = `<img src=x onerror=alert('a "b" %')>`;
const FIELD = "<svg onload=alert('f')>";

test("markup in a heap stays text in every view", async ({ explore, page }) => {
  const ui = await explore("markup.hprof");
  const shows = async (...texts: string[]) => {
    for (const text of texts) await expect(page.getByRole("main")).toContainText(text);
    await ui.settle();
    await expect(page.locator("[onerror], [onload], body script, main img")).toHaveCount(0);
    await expect(page.getByRole("alert")).toHaveCount(0);
  };
  await shows(TEXT, `${CLASS} × 400`);
  await ui.follow("Threads");
  await ui.filter(TEXT);
  await shows(TEXT, "1 row");
  await ui.follow("Classes");
  await ui.filter(CLASS);
  await shows(CLASS, "1 row");

  await ui.openClass(CLASS);
  await page.reload();
  await shows("Instances400");
  await expect(page).toHaveTitle(`${CLASS} · markup.hprof · oopsql`);
  await ui.follow("Merged paths");
  await shows("Theatre.hostile", CLASS);
  await ui.follow("Query its instances");
  await shows(FIELD, TEXT, "400 rows");
  await ui.follow(/^<img.* 0x/);
  await shows(FIELD, TEXT);
  await ui.follow(`"${TEXT}"`, "Referrers");
  await shows(CLASS, FIELD);
  await ui.expectAccessible();
  await ui.follow(`Ignore this reference: ${CLASS}.${FIELD}`);
  await shows("No other path is left");

  await ui.search("</div>", /^Text/);
  await shows(String.raw`</div><script>alert(1)</script>\u202eevil`);
  await ui.follow("Waste", "Duplicate strings");
  await shows(TEXT);
});
