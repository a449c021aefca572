// Bundles the page, and writes its files as C arrays: embed.js OUT.c
import { readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { argv } from "node:process";
import { buildSync } from "esbuild";

const bundled = buildSync({
  entryPoints: { app: "src/main.tsx" },
  bundle: true,
  minify: true,
  target: "es2022",
  outdir: "out",
  write: false,
}).outputFiles;
const copied = ["src/index.html", "src/icon.svg"].map((path) => ({ path, contents: readFileSync(path) }));

const arrays = [...bundled, ...copied].map(({ path, contents }) => {
  const name = basename(path).replace(".", "_");
  return `static const uint8_t ${name}[] = {${contents.join(",")}};\nconst Bytes web_${name} = {${name}, sizeof ${name}};\n`;
});
writeFileSync(argv[2], `#include "base/bytes.h"\n${arrays.join("")}`);
