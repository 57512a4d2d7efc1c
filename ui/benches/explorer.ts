// Times the explorer in a browser, on a dump of benches/Shop.java. Run it with benches/explorer.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Page, test } from "@playwright/test";
import { OOPSQL, Server } from "../tests/server";

const DUMP = resolve(process.env.DUMP ?? "");
const RUNS = Number(process.env.RUNS ?? 5);
/** One a second for an hour. */
const CLICKS = Number(process.env.CLICKS ?? 3600);

let home = "";
let server: Server;

test.describe.configure({ mode: "serial" });
test.beforeAll(() => {
  home = mkdtempSync(join(dirname(OOPSQL), "explorer-"));
});
test.afterAll(async () => {
  await server?.stop();
  rmSync(home, { recursive: true });
});

function report(name: string, times: number[]): void {
  const sorted = times.map(Math.round).sort((one, other) => one - other);
  console.log(`${name}\t${sorted[sorted.length >> 1]} ms\t(${sorted[0]} to ${sorted.at(-1)})`);
}

async function until(isSo: () => Promise<boolean>): Promise<void> {
  while (!(await isSo())) await sleep(5);
}

/** From a click on a link to that address, or on the first row that opens, until all is drawn. */
function click(page: Page, target: string): Promise<number> {
  return page.evaluate(async (href) => {
    const frame = () => new Promise(requestAnimationFrame);
    const link = document.body.appendChild(Object.assign(document.createElement("a"), { href }));
    const start = performance.now();
    (href === "expand" ? document.querySelector<HTMLElement>("[aria-expanded=false] button.toggle") : link)?.click();
    link.remove();
    do await frame();
    while (document.querySelector("[aria-busy=true]"));
    const failure = document.querySelector("[role=alert], .end .bad");
    if (failure) throw new Error(`${href}: ${failure.textContent}`);
    return performance.now() - start;
  }, target);
}

/** A new page knows no earlier result. */
async function freshPage(page: Page): Promise<void> {
  await page.goto("about:blank");
  await page.goto(`${server.origin}/#/console`);
  await page.getByRole("textbox", { name: "Query" }).waitFor();
  await until(async () => (await server.status()).queries === 0);
}

async function signIn(page: Page): Promise<void> {
  await page.goto(server.link);
  await page.getByRole("banner").waitFor();
  await until(async () => (await server.status()).pending.length === 0);
}

test("from the command to the first screen, with no index", async ({ page }) => {
  const [first, findings, all]: [number[], number[], number[]] = [[], [], []];
  for (let run = 0; run < RUNS; run++) {
    await page.goto("about:blank");
    await server?.stop();
    rmSync(join(home, "cache"), { recursive: true, force: true });
    const start = performance.now();
    server = await Server.start(home, [DUMP]);
    await page.goto(server.link, { waitUntil: "commit" });
    await page.waitForFunction(() => document.querySelectorAll("table.brief").length === 2);
    first.push(performance.now() - start);
    await page.waitForFunction(() => !document.querySelector(".findings [aria-busy=true]"), null, { polling: 50 });
    findings.push(performance.now() - start);
    await page.waitForFunction(() => !document.querySelector("[aria-busy=true]"), null, { polling: 50, timeout: 0 });
    all.push(performance.now() - start);
  }
  report("classes and threads", first);
  report("findings", findings);
  report("the whole overview", all);
});

test("clicks, with an index", async ({ page }) => {
  await signIn(page);
  const object = async (sql: string) => `#/object/${(await server.column(sql))[0]}`;
  const map = await object("select static_field('Shop', 'customers')");
  const table = await object("select address from object_arrays order by length desc limit 1");
  const strings = await object("select address from classes where name = 'java.lang.String'");
  const chainEnd = await object(`select this from "Shop$AuditEntry" where sequence = 0`);
  const places: Record<string, string[]> = {
    dominators: ["#/dominators"],
    classes: ["#/classes"],
    "classes by package": ["#/classes?group=package"],
    threads: ["#/threads"],
    "a stack": ["#/threads", "expand"],
    loaders: ["#/loaders"],
    "instances of String": ["#/class/java.lang.String"],
    "merged paths of Customer": ["#/class/Shop$Customer?tab=paths"],
    "entries of the largest map": [map],
    "one of its entries": [map, "expand"],
    "elements of the longest array": [table],
    "what it dominates": [`${table}?tab=dominated`],
    "the largest of those": [`${table}?tab=dominated`, "expand"],
    "referrers of the class String": [`${strings}?tab=referrers`],
    "the first of those": [`${strings}?tab=referrers`, "expand"],
    "the end of the longest chain": [chainEnd],
    "ignoring a field on its path": [chainEnd, `${chainEnd}?ignore=Shop.audit`],
  };
  for (const [name, targets] of Object.entries(places)) {
    const times: number[] = [];
    for (let run = 0; run < RUNS; run++) {
      await freshPage(page);
      for (const target of targets) times[run] = await click(page, target);
    }
    report(name, times);
  }
});

test("closing a tab", async ({ context }) => {
  const times: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    const page = await context.newPage();
    await signIn(page);
    await freshPage(page);
    await page
      .getByRole("textbox", { name: "Query" })
      .fill("select max(a.length * b.length) from strings a, strings b");
    await page.keyboard.press("Control+Enter");
    await until(async () => (await server.status()).queries === 1);
    await sleep(1000);
    const start = performance.now();
    await page.close();
    await until(async () => (await server.status()).queries === 0);
    times.push(performance.now() - start);
  }
  report("until its query has stopped", times);
});

test("the server's memory over many clicks", async ({ page }) => {
  await server.stop();
  server = await Server.start(home, [DUMP]);
  await signIn(page);
  const some = "select address from objects where address_of(address) / 8 % 1009 = 0 order by address";
  const [addresses, tabs] = [await server.column(`${some} limit 10000`), ["", "referrers", "dominated"]];
  await freshPage(page);
  const times: number[] = [];
  for (let done = 0; done <= CLICKS; done++) {
    if (done % Math.ceil(CLICKS / 10) === 0) {
      // Mapped pages of the dump and the index are the system's to reclaim, and are left out.
      const kibibytes = /RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${server.child.pid}/status`, "utf8"))?.[1];
      console.log(`after ${done} clicks\t${Math.round(Number(kibibytes) / 1024)} MiB`);
    }
    const address = addresses[(done * 7919) % addresses.length];
    times.push(await click(page, `#/object/${address}?tab=${tabs[done % tabs.length]}`));
  }
  report("a click on any object", times);
});
