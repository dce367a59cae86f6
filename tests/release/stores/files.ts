import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";

export function pack(path: string, content: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, gzipSync(content, { level: 9 }));
}

export const unpack = (path: string): Buffer => gunzipSync(readFileSync(path));

export const packJson = (path: string, value: unknown): void =>
  pack(path, JSON.stringify(value, undefined, 1));

export const unpackJson = (path: string) => JSON.parse(unpack(path).toString());
