import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { savedText, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { Key } from "./key.ts";

test("a sealed text opens only whole, with its key and in its place", () => {
  const key = new Key("a".repeat(32));
  const sealed = key.seal("pin: é987654", "run 1");
  expect(key.open(sealed, "run 1")).toBe("pin: é987654");
  expect(Buffer.from(sealed, "base64").includes("987654")).toBe(false);
  expect(key.seal("pin: é987654", "run 1")).not.toBe(sealed);
  expect(key.open(sealed, "run 2")).toBeUndefined();
  expect(key.open(sealed.slice(0, -4), "run 1")).toBeUndefined();
  expect(new Key("b".repeat(32)).open(sealed, "run 1")).toBeUndefined();
});

test("a digest depends on the key, and on where the parts divide", () => {
  const [a, b] = [new Key("a".repeat(32)), new Key("b".repeat(32))];
  expect(new Set([a.digest(["xy"]), a.digest(["x", "y"]), b.digest(["xy"])]).size).toBe(3);
});

test("processes that start together generate one key, which only its owner can read", async () => {
  const path = join(tempDir(), "new", "graph.key");
  const keys = await Promise.all([1, 2, 3].map(() => Key.readOrCreate(path)));
  expect(new Set(keys.map((key) => key.digest(["x"]))).size).toBe(1);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("a missing or short key file is refused", async () => {
  const path = join(tempDir(), "key");
  await expect(Key.read(path)).rejects.toThrow(/cannot read the graph key: ENOENT/);
  writeFileSync(path, "password\n");
  await expect(Key.read(path)).rejects.toThrow(/at least 32 characters/);
});

const TEXT = `${"a".repeat(64)}\n${"b".repeat(24)}`;
const BYTES = Buffer.from(`\xff\xfe\r\n${"\x80\x81".repeat(14)}`, "latin1");

test.each([
  ...savedText(`${TEXT}\n`).map(([form, bytes]) => [form, bytes, TEXT]),
  ["of random bytes, which may start like text", BYTES, BYTES.toString("latin1")],
])("a key file %s holds the key", async (_, bytes, secret) => {
  const path = join(tempDir(), "key");
  writeFileSync(path, bytes);
  expect((await Key.read(path)).digest(["x"])).toBe(new Key(secret).digest(["x"]));
});
