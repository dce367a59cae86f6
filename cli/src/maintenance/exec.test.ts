import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { runFor } from "./exec.ts";

function run(command, options?) {
  const { node = "node-1", timeoutMs, stopAt } = options ?? {};
  const lines = [];
  const stop = new AbortController();
  const onLine = (line, from) => {
    lines.push(`${from}: ${line}`);
    if (line === stopAt) stop.abort();
  };
  const over = runFor({ command, node, env: process.env, timeoutMs, onLine }, stop.signal);
  return over.then(() => lines);
}

test("the node's name is data, whatever it holds", async () => {
  const node = `a b; echo "$(echo c)" 'd' *`;
  expect(await run(`printf '%s\\n' "$1" "$PADDOCK_NODE" "$#"`, { node })).toEqual([
    `stdout: ${node}`,
    `stdout: ${node}`,
    "stdout: 1",
  ]);
});

test("a program that is named alone gets the node as its argument", async () => {
  const script = join(tempDir(), "flash.sh");
  writeFileSync(script, '#!/bin/sh\necho "$# $1" >&2');
  chmodSync(script, 0o755);
  expect(await run(script)).toEqual(["stderr: 1 node-1"]);
});

test("output comes in lines, with the last one unfinished too", async () => {
  expect(await run("printf '10%%\\r90%%\\r\\nend'")).toEqual([
    "stdout: 10%",
    "stdout: 90%",
    "stdout: end",
  ]);
});

test("a failure names the exit, and neither the command nor its output", async () => {
  await expect(run("echo hunter2; exit 3")).rejects.toThrow(/^the command exited with code 3$/);
});

test("a command that outlasts its timeout is stopped, and fails", async () => {
  await expect(run("sleep 600", { timeoutMs: 20 })).rejects.toThrow("took longer than 20ms");
});

test("a command that is interrupted has not succeeded, even if it says so", async () => {
  const polite = "trap 'exit 0' TERM; echo ready; sleep 600 & wait";
  await expect(run(polite, { stopAt: "ready" })).rejects.toThrow("interrupted");
});
