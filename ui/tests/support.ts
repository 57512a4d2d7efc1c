// What the tests share: real dumps, a page on a server, and the checks that hold for every test.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Server } from "./server";

export { expect };

function jdkTool(name: string): string {
  const jdks = process.env.OOPSQL_TEST_JDKS;
  return jdks ? join(jdks, "17/bin", name) : name;
}

export class Explorer {
  constructor(
    readonly page: Page,
    readonly server: Server,
  ) {}

  link(name: string | RegExp, within: Page | Locator = this.page): Locator {
    return within.getByRole("link", { name, exact: true }).first();
  }

  region(name: string): Locator {
    return this.page.getByRole("region", { name, exact: true });
  }

  /** The rows of the grid that are in sight, without its headings. */
  rows(text?: string | RegExp): Locator {
    return this.page.getByRole("treegrid").getByRole("rowgroup").getByRole("row").filter({ hasText: text });
  }

  async settle(): Promise<void> {
    await expect(this.page.locator("[aria-busy=true]")).toHaveCount(0);
  }

  async expand(text: string | RegExp): Promise<void> {
    await this.rows(text).getByRole("button", { name: "Expand" }).first().click();
  }

  async follow(...names: (string | RegExp)[]): Promise<void> {
    for (const name of names) await this.link(name).click();
  }

  async filter(text: string): Promise<void> {
    await this.page.getByRole("searchbox", { name: /^Filter by/ }).fill(text);
    await expect(this.page).toHaveURL(/filter=/);
    await this.settle();
  }

  async search(text: string, option: string | RegExp): Promise<void> {
    await this.page.getByRole("combobox", { name: /^Search/ }).fill(text);
    await this.page.getByRole("option", { name: option }).first().click();
  }

  async openClass(name: string): Promise<void> {
    await this.search(name, /^Class /);
    await expect(this.region("The class")).toContainText(name);
  }

  async run(query: string): Promise<void> {
    await this.page.getByRole("textbox", { name: "Query" }).press("Control+a");
    await this.page.keyboard.insertText(query);
    await this.page.keyboard.press("Control+Enter");
  }

  /** In light and in dark. */
  async expectAccessible(): Promise<void> {
    await this.settle();
    for (const colorScheme of ["dark", "light"] as const) {
      await this.page.emulateMedia({ colorScheme });
      const axe = new AxeBuilder({ page: this.page }).setLegacyMode();
      const { violations } = await (colorScheme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
    }
  }
}

interface Fixtures {
  /** Starts a server on these files, and opens its link once the index is built. */
  explore(...snapshots: string[]): Promise<Explorer>;
}

export const test = base.extend<Fixtures, { dumps: string }>({
  dumps: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const directory = mkdtempSync(join(tmpdir(), "oopsql-ui-"));
      execFileSync(jdkTool("javac"), ["-d", directory, join(import.meta.dirname, "Theatre.java")]);
      execFileSync(jdkTool("java"), ["-Xmx256m", "-cp", directory, "Theatre", directory]);
      await use(directory);
      rmSync(directory, { recursive: true });
    },
    { scope: "worker" },
  ],

  async explore({ page, context, dumps }, use) {
    const [faults, servers]: [string[], Server[]] = [[], []];
    context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    context.on("weberror", (error) => faults.push(`${error.error().stack}`));
    context.on("dialog", (dialog) => faults.push(`a dialog opened: ${dialog.message()}`) && dialog.dismiss());
    context.on("request", (request) => {
      const url = request.url().replace(/^blob:/, "");
      if (!servers.some(({ origin }) => url.startsWith(`${origin}/`))) faults.push(`a request for ${url}`);
    });
    await use(async (...snapshots) => {
      const server = await Server.start(dumps, snapshots);
      servers.push(server);
      await page.goto(server.link);
      await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
      await expect(page.getByRole("contentinfo")).not.toContainText("Indexing");
      return new Explorer(page, server);
    });
    await context.close();
    for (const server of servers) expect(await server.stop()).toBe(0);
    expect(faults).toEqual([]);
  },
});
