import * as fs from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { ROOT } from "../build/root.ts";

/** File contents by their paths within a folder. */
export type Files = Map<string, string>;

export function readFiles(folder: string): Files {
  if (!fs.existsSync(folder)) return new Map();
  return new Map(
    fs
      .readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .map((path) => [relative(folder, path).replaceAll(sep, "/"), fs.readFileSync(path, "utf8")]),
  );
}

/** The files of `folder`, a path from the root, that differ from those wanted. */
export function staleFiles(folder: string, wanted: Files): string[] {
  const present = readFiles(join(ROOT, folder));
  return [...new Set([...wanted.keys(), ...present.keys()])]
    .filter((path) => wanted.get(path) !== present.get(path))
    .toSorted();
}

export function writeFiles(folder: string, wanted: Files): void {
  for (const path of staleFiles(folder, wanted)) {
    const [target, text] = [join(ROOT, folder, path), wanted.get(path)];
    if (text === undefined) {
      fs.rmSync(target);
    } else {
      fs.mkdirSync(dirname(target), { recursive: true });
      fs.writeFileSync(target, text);
    }
  }
}
