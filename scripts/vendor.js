// Bundles each file of scripts/vendor/ into the app's vendor folder, beside the licences.
// With --check it writes nothing, and fails if the committed files are not what it would write.
//
// The packages' own builds will not do: they name source maps, which breaks `collectstatic`
// under manifest storage.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const SOURCE = "scripts/vendor";
const TARGET = "copilot/static/copilot/vendor";

const { outputFiles, metafile } = await build({
  entryPoints: readdirSync(SOURCE).map((name) => join(SOURCE, name)),
  outdir: TARGET,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  legalComments: "none",
  metafile: true,
  write: false,
});

const files = new Map(outputFiles.map((file) => [basename(file.path), file.text]));
files.set("LICENSES.txt", bundledPackages().map(licenceOf).join("\n\n"));

if (process.argv.includes("--check")) {
  const names = new Set([...files.keys(), ...readdirSync(TARGET)]);
  const stale = [...names].filter((name) => committed(name) !== files.get(name));
  if (stale.length) {
    console.error(`Out of date in ${TARGET}: ${stale.join(", ")}. Run "npm run vendor".`);
    process.exit(1);
  }
} else {
  rmSync(TARGET, { recursive: true, force: true });
  mkdirSync(TARGET, { recursive: true });
  for (const [name, text] of files) writeFileSync(join(TARGET, name), text);
}

function committed(name) {
  const path = join(TARGET, name);
  return existsSync(path) ? readFileSync(path, "utf8") : null;
}

function bundledPackages() {
  const names = Object.keys(metafile.inputs).map(
    (path) => path.match(/node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1],
  );
  return [...new Set(names)].filter(Boolean).sort();
}

function licenceOf(name) {
  const folder = join("node_modules", name);
  const { version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder)
    .filter((file) => /^licen[cs]e/i.test(file))
    .sort()
    .map((file) => readFileSync(join(folder, file), "utf8").replaceAll("\r", ""));
  return [`======== ${name} ${version} ========`, ...texts].join("\n\n");
}
