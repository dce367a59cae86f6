#!/usr/bin/env node
// npm links a command only if its file exists at install time, which the bundle may not.
import { existsSync } from "node:fs";

const bundle = new URL("../../dist/cli/main.js", import.meta.url);
if (existsSync(bundle)) {
  await import(bundle.href);
} else {
  console.error("paddock: not built yet: run `npm run build`");
  process.exitCode = 1;
}
