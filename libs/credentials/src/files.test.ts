import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ManualClock, savedText, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { readTls, readToken, Rotating } from "./index.ts";
import { testPki } from "./testing.ts";

function fileWith(content) {
  const path = join(tempDir(), "token");
  writeFileSync(path, content);
  return path;
}

test.each(savedText("hush\n\n"))("reads a token %s", (_, content) => {
  expect(readToken("the file", fileWith(content))).toBe("hush");
});

test.for([
  ["\n", "is empty"],
  ["Bearer hush", "is not a token"],
  ["hush\nhush", "is not a token"],
  ["hush\u00e9", "is not a token"],
  [Buffer.from("hush\xff", "latin1"), "is not text"],
])("refuses %j without quoting it", ([content, problem]) => {
  const path = fileWith(content);
  expect(() => readToken("the file", path)).toThrow(`the file ${path} ${String(problem)}`);
  expect(() => readToken("the file", path)).not.toThrow("hush");
});

test("names a file that is missing, or is a folder", () => {
  const dir = tempDir();
  expect(() => readToken("the file", join(dir, "none"))).toThrow("none does not exist");
  expect(() => readToken("the file", dir)).toThrow("is not a regular file");
});

test("says what is wrong with a set of PEM files", async () => {
  const { caFile, issue } = await testPki();
  const [ann, bob] = [await issue("ann"), await issue("bob")];
  expect(readTls({ caFile, ...ann }).key).toContain("PRIVATE KEY");
  expect(() => readTls({ caFile: ann.keyFile })).toThrow("ann.key holds no PEM certificate");
  expect(() => readTls({ certFile: ann.certFile })).toThrow("needs its key");
  expect(() => readTls({ ...ann, keyFile: caFile })).toThrow("holds no PEM private key");
  expect(() => readTls({ ...ann, keyFile: bob.keyFile })).toThrow("is not that of the certificate");
});

test("a rotating file is read again after a second, and outlasts a moment's absence", () => {
  const [clock, path] = [new ManualClock(), fileWith("first")];
  const token = new Rotating(() => readToken("the file", path), clock);
  writeFileSync(path, "second");
  clock.advance(999);
  expect(token.current()).toBe("first");
  clock.advance(1);
  expect(token.current()).toBe("second");
  rmSync(path);
  expect(token.reload()).toBe("second");
});
