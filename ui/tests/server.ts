// Starts `oopsql ui`.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

export const OOPSQL = resolve(process.env.OOPSQL ?? join(import.meta.dirname, "../../target/debug/oopsql"));

export class Server {
  private constructor(
    readonly child: ChildProcess,
    readonly link: string,
  ) {}

  /** `home` gets the cache, and has no saved queries of the user's. */
  static async start(home: string, snapshots: string[]): Promise<Server> {
    const env = { ...process.env, OOPSQL_CACHE_DIR: join(home, "cache"), XDG_CONFIG_HOME: home };
    const child = spawn(OOPSQL, ["ui", "--no-open", ...snapshots], {
      cwd: home,
      env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    for await (const line of createInterface(child.stdout)) return new Server(child, line);
    throw new Error("oopsql ui printed no link");
  }

  get origin(): string {
    return new URL(this.link).origin;
  }

  async post<T>(route: string, body: object = {}): Promise<T> {
    const headers = { Authorization: `Bearer ${this.link.split("#token=")[1]}` };
    const response = await fetch(`${this.origin}/api/${route}`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  async column(sql: string): Promise<string[]> {
    return (await this.post<{ rows: unknown[][] }>("query", { sql })).rows.map((row) => String(row[0]));
  }

  status(): Promise<{ queries: number; pending: string[] }> {
    return this.post("status");
  }

  /** Gives the exit code after Ctrl-C. */
  async stop(): Promise<number | null> {
    if (this.child.exitCode === null && this.child.kill("SIGINT")) await once(this.child, "exit");
    return this.child.exitCode;
  }
}
