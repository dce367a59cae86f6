// Writes what is generated: libs/api's code, the manual's references and the command's event types.
// With --check it changes nothing, and fails if any is not what it would write.
import { parseArgs } from "node:util";
import { API_DIR, generateApi } from "./api.ts";
import { type Files, staleFiles, writeFiles } from "./files.ts";

const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;

function bringUpToDate(folder: string, wanted: Files): void {
  if (!check) return writeFiles(folder, wanted);
  for (const path of staleFiles(folder, wanted)) {
    console.error(`${folder}/${path} is out of date: run npm run generate`);
    process.exitCode = 1;
  }
}

bringUpToDate(API_DIR, generateApi());
// Loaded only now, since the references are made from the code that was just written.
const { generateReferences } = await import("../reference/index.ts");
bringUpToDate("docs/reference", generateReferences());
const { generateEventTypes } = await import("./event-types.ts");
bringUpToDate("cli/src/events/generated", generateEventTypes());
