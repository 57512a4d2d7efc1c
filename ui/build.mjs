// Bundles the page into dist/, which the binary embeds. With --check, it only fails if dist/ is stale.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const bundle = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/styles/all.css", out: "app" },
    { in: "src/editor/editor.ts", out: "editor" },
  ],
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  // The editor is most of the code, so only the console loads it.
  external: ["/editor.js"],
  banner: { js: "/*! Third-party licences: licenses.txt */" },
  metafile: true,
  write: false,
});

/** @param {string} directory */
function notice(directory) {
  const { name, version, license } = JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));
  const file = readdirSync(directory).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} has no licence file`);
  return `${name} ${version} (${license})\n\n${readFileSync(join(directory, file), "utf8").trim()}\n`;
}

const inputs = Object.keys(bundle.metafile.inputs);
const packages = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
const notices = ["The explorer of oopsql includes this software.\n", ...[...packages].sort().map(notice)];
const files = new Map(bundle.outputFiles.map((file) => [basename(file.path), file.text]));
for (const name of readdirSync("src/static")) files.set(name, readFileSync(join("src/static", name), "utf8"));
files.set("licenses.txt", notices.join(`\n${"-".repeat(80)}\n`));

if (process.argv.includes("--check")) {
  const committed = new Map(readdirSync("dist").map((name) => [name, readFileSync(join("dist", name), "utf8")]));
  const names = new Set([...files.keys(), ...committed.keys()]);
  const stale = [...names].filter((name) => files.get(name) !== committed.get(name));
  if (stale.length > 0) {
    console.error(`ui/dist is stale (${stale.join(", ")}): run npm run build, and commit the result`);
    process.exitCode = 1;
  }
} else {
  mkdirSync("dist", { recursive: true });
  for (const [name, text] of files) writeFileSync(join("dist", name), text);
}
