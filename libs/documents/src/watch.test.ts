import { appendFileSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, ManualClock, tempDir } from "@paddock/testing";
import { expect, onTestFinished, test } from "vitest";
import { watchFile } from "./index.ts";

async function watch(prepare = (path, _dir) => writeFileSync(path, "one")) {
  const dir = tempDir();
  const path = join(dir, "config");
  prepare(path, dir);
  const clock = new ManualClock();
  const stop = new AbortController();
  const seen = [];
  const watching = watchFile({
    path,
    initial: Buffer.from("one"),
    clock,
    signal: stop.signal,
    onChange: (bytes) => seen.push(Buffer.from(bytes).toString()),
    onError: (message) => seen.push(message.replace(path, "error")),
  });
  onTestFinished(() => {
    stop.abort();
    return watching;
  });
  const asleep = () => eventually(() => expect(clock.pendingTimers).toBe(1));
  await asleep();

  /** What is reported while this much time passes. */
  async function during(ms) {
    for (let passedMs = 0; passedMs < ms; passedMs += 250) {
      clock.advance(250);
      await asleep();
    }
    return seen.splice(0);
  }
  return { dir, path, during };
}

test("a change is reported once, within two seconds", async () => {
  const { path, during } = await watch();
  writeFileSync(path, "second");
  expect(await during(1750)).toEqual(["second"]);
  writeFileSync(path, "second");
  expect(await during(8000)).toEqual([]);
});

test("a change before the watch began is not missed", async () => {
  const { during } = await watch((path) => writeFileSync(path, "two"));
  expect(await during(1750)).toEqual(["two"]);
});

test("a file that is still being written is left alone", async () => {
  const { path, during } = await watch();
  for (const part of "abcd") {
    appendFileSync(path, part);
    expect(await during(750)).toEqual([]);
  }
  expect(await during(1000)).toEqual(["oneabcd"]);
});

test("it follows a rename over the file", async () => {
  const { path, during } = await watch();
  writeFileSync(`${path}.new`, "two");
  renameSync(`${path}.new`, path);
  expect(await during(1750)).toEqual(["two"]);
});

test("a deletion is reported once, and so is the file's return", async () => {
  const { path, during } = await watch();
  rmSync(path);
  expect(await during(8000)).toEqual(["error: no such file"]);
  writeFileSync(path, "one");
  expect(await during(1750)).toEqual(["one"]);
});

test("it follows a ConfigMap's symlink swap", async () => {
  function publish(dir, content) {
    mkdirSync(join(dir, content));
    writeFileSync(join(dir, content, "config"), content);
    symlinkSync(content, join(dir, "..data_tmp"));
    renameSync(join(dir, "..data_tmp"), join(dir, "..data"));
  }
  const { dir, during } = await watch((path, folder) => {
    publish(folder, "one");
    symlinkSync("..data/config", path);
  });
  for (const content of ["two", "six"]) {
    publish(dir, content);
    expect(await during(1750)).toEqual([content]);
  }
});
