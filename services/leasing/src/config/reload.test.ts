import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ConfigFile } from "@paddock/documents";
import { UsageError } from "@paddock/runtime/errors";
import { eventually, ManualClock, tempDir } from "@paddock/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { parseConfig } from "./parse.ts";

const configOf = (type) => `resources:\n- {type: ${type}, names: [a]}\n`;

function setUp(text) {
  const path = join(tempDir(), "boskos.yaml");
  writeFileSync(path, text);
  return { path, log: { info: vi.fn(), warn: vi.fn(), error: vi.fn() } };
}

test("a bad config at start is one error with a line for each problem", async () => {
  const { path, log } = setUp("resources:\n- {names: [a]}\n- {type: t, nmes: [b]}\n");
  const error = await ConfigFile.load({ log }, path, parseConfig).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message.split("\n")).toEqual([
    `${path}:2: resources[0].type: must be set`,
    expect.stringContaining(`${path}:3: resources[1].max-count: `),
  ]);
  expect(log.warn).toHaveBeenCalledWith(expect.stringContaining('did you mean "names"?'));
  await expect(ConfigFile.load({ log }, `${path}x`, parseConfig)).rejects.toThrow(
    `${path}x: no such file`,
  );
});

async function follow() {
  const { path, log } = setUp(configOf("first"));
  const clock = new ManualClock();
  const stop = new AbortController();
  const store = { up: true, tried: [], applied: [] };
  let following;
  const run = (_, loop) => void (following = loop(stop.signal));
  const file = await ConfigFile.load({ clock, log, run }, path, parseConfig);
  file.follow(({ types: [{ name }] }) => {
    store.tried.push(name);
    if (!store.up) throw new Error("the store is down");
    store.applied.push(name);
  });
  onTestFinished(() => {
    stop.abort();
    return following;
  });
  const until = (check) =>
    eventually(
      () => {
        clock.advance(250);
        check();
      },
      { intervalMs: 2 },
    );
  return { path, log, store, file, until };
}

test("a bad, empty or missing file is refused, and a good one then applied", async () => {
  const { path, log, store, file, until } = await follow();
  for (const [change, message] of [
    [() => writeFileSync(path, "resources: []"), "at least one entry"],
    [() => writeFileSync(path, ""), "is empty"],
    [() => rmSync(path), "no such file"],
  ] as const) {
    change();
    await until(() => expect(file.error).toContain(message));
  }
  writeFileSync(path, configOf("second"));
  await until(() => expect(store.applied).toEqual(["second"]));
  expect(file.error).toBeUndefined();
  expect(log.error).toHaveBeenCalledTimes(3);
  expect(log.error).toHaveBeenCalledWith({ path }, expect.stringContaining("last good one stays"));
});

test("while the store is down it keeps trying, with the newest config", async () => {
  const { path, store, until } = await follow();
  store.up = false;
  writeFileSync(path, configOf("stale"));
  await until(() => expect(store.tried.length).toBeGreaterThan(2));
  writeFileSync(path, configOf("newest"));
  await until(() => expect(store.tried).toContain("newest"));
  store.up = true;
  await until(() => expect(store.applied).toEqual(["newest"]));
});
