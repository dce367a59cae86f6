import { expect, test } from "vitest";
import { OperatorError } from "./errors.ts";
import { createLog } from "./log.ts";

function open(logFormat, isTTY = false) {
  const lines: string[] = [];
  const log = createLog({ logLevel: "info", logFormat }, { write: (l) => lines.push(l), isTTY });
  return { log, lines };
}

test("writes JSON unless it is on a terminal", () => {
  const { log, lines } = open("auto");
  log.debug("hidden");
  log.info({ count: 2 }, "synced");
  expect(lines.map((line) => JSON.parse(line))).toEqual([
    { level: "info", time: expect.stringMatching(/^\d{4}-.*Z$/), count: 2, msg: "synced" },
  ]);
});

test("writes a readable line on a terminal", () => {
  const { log, lines } = open("auto", true);
  log.child({ service: "leasing" }).warn({ file: "a b", count: 2 }, "synced");
  expect(lines[0]).toMatch(/^\d\d:\d\d:\d\d WARN  leasing: synced file="a b" count=2\n$/);
});

test("a user's text cannot drive the terminal or forge a line", () => {
  const { log, lines } = open("text");
  log.info({ owner: "\u009b2J" }, "a\u001b[2J\rb\nforged");
  expect(lines[0]?.slice(15)).toBe("a\\u001b[2J\\u000db\n    forged owner=\\u009b2J\n");
});

test("a bug has a stack, and an operator's fault is one line", () => {
  const { log, lines } = open("text");
  log.error({ err: new TypeError("oops") }, "failed");
  log.error({ err: new OperatorError("the disk is full") }, "failed");
  expect(lines[0]).toMatch(/ERROR failed: oops\n {4}at .*log\.test\.ts/);
  expect(lines[1]).toMatch(/^\S+ ERROR failed: the disk is full\n$/);
});

test("leaves out what a driver attaches to an error", () => {
  const { log, lines } = open("json");
  log.error({ err: Object.assign(new Error("duplicate"), { code: "23505", detail: "hunter2" }) });
  expect(JSON.parse(lines[0]!).err).toMatchObject({ message: "duplicate", code: "23505" });
  expect(lines[0]).not.toContain("hunter2");
});
