// The browser tests and the benchmark. OOPSQL names the binary, and CHROMIUM the browser if it is not on the PATH.

import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

export default defineConfig({
  workers: 1,
  reporter: "list",
  forbidOnly: true,
  // The tests run on an unoptimized binary.
  timeout: 240_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 1360, height: 820 },
    actionTimeout: 30_000,
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim(),
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    },
  },
  projects: [
    { name: "tests", testDir: "tests" },
    { name: "benchmark", testDir: "benches", testMatch: "*.ts", timeout: 0 },
  ],
});
