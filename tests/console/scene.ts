// The one sandbox and the one browser tab that all of the console's tests share.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, type Paddock } from "@paddock/client";
import {
  cleanUp,
  eventually,
  freePortBase,
  isRunning,
  runCommand,
  type Running,
  type RunOptions,
  startPaddock,
  tempDir,
} from "@paddock/testing";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { launchChromium } from "./chromium.ts";

export const LAPTOP = { width: 1366, height: 860 };
const PATIENCE_MS = 30_000;

/** These are set by `setScene`, before any test runs. */
export let page: Page;
export let paddock: Paddock;
export let consoleUrl: string;
/** The sandbox's data directory, which has the sample's configs and manifests. */
export let dataDir: string;

/** What the browser has logged as an error. A test fails if it leaves any here. */
export const browserErrors: string[] = [];

export async function setScene(): Promise<void> {
  dataDir = tempDir();
  const port = await freePortBase();
  const starting = startUntil("Ctrl-C", ["dev", "--data-dir", dataDir], port);
  const [browser] = await Promise.all([launchChromium(), starting]);
  cleanUp(() => browser.close());
  paddock = connect({ server: `127.0.0.1:${port}`, env: {} });
  cleanUp(() => paddock.close());
  consoleUrl = await shell('printf %s "$PADDOCK_CONSOLE_URL"');

  page = await browser.newPage({ viewport: LAPTOP, reducedMotion: "reduce" });
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("console", (message) => message.type() === "error" && browserErrors.push(message.text()));
  page.on("pageerror", (error) => browserErrors.push(String(error.stack)));
  page.on("request", (request) => {
    if (new URL(request.url()).hostname !== "127.0.0.1") browserErrors.push(request.url());
  });
}

/** Starts `paddock` on those ports, and waits until it has printed `words`. */
export async function startUntil(words: string, args: string[], port: number): Promise<Running> {
  const running = await startPaddock([...args, "--port-base", String(port)]);
  const hasSaid = () => (running.stdout() + running.stderr()).includes(words);
  await eventually(() => expect(hasSaid() || !isRunning(running.pid)).toBe(true), {
    timeoutMs: 100_000,
  });
  expect(hasSaid(), running.stderr()).toBe(true);
  return running;
}

/** Runs a line, such as a kubectl or paddock command, against the sandbox. */
export async function shell(line: string, options?: RunOptions): Promise<string> {
  const command = ["sh", "-c", `. "$0" && ${line}`, join(dataDir, "env")];
  const { code, stdout, stderr } = await runCommand(command, options);
  expect(code, `${line}\n${stderr}`).toBe(0);
  return stdout;
}

/** Adds an entry to the list that ends a sample config, until the test ends or calls the result. */
export function addToConfig(name: string, entry: object): () => void {
  const path = join(dataDir, name);
  const original = readFileSync(path, "utf8");
  const restore = () => writeFileSync(path, original);
  cleanUp(restore);
  writeFileSync(path, `${original}  - ${JSON.stringify(entry)}\n`);
  return restore;
}
