import { formatProblem, readBytes, watchFile } from "@paddock/documents";
import { messageOf, UsageError } from "@paddock/runtime/errors";
import { backoffMs, type Clock, Wakeup } from "@paddock/runtime/time";
import type { Logger } from "pino";
import type { FleetConfig } from "../domain/config.ts";
import { parseConfig } from "./parse.ts";

type Log = Pick<Logger, "info" | "warn" | "error">;

/** Reads the config at start. Throws one {@link UsageError} with a line for each error. */
export async function loadConfig(
  path: string,
  log: Log,
): Promise<{ config: FleetConfig; bytes: Uint8Array }> {
  const bytes = await readBytes(path);
  const config = parseAndWarn(bytes, path, log);
  if (typeof config === "string") throw new UsageError(config);
  return { config, bytes };
}

export interface FollowOptions {
  readonly path: string;
  /** The bytes of the config in force. */
  readonly initial: Uint8Array;
  readonly clock: Clock;
  readonly log: Log;
  readonly signal: AbortSignal;
  /** Called again if it throws, until it succeeds or a newer config takes its place. */
  apply(config: FleetConfig): Promise<void>;
  /** The file is bad, empty or missing. Called once for each such change. */
  refused(message: string): void;
}

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 10_000;

/** Applies each good change to the file, one at a time, until the signal aborts. */
export async function followConfig(options: FollowOptions): Promise<void> {
  const { path, initial, clock, log } = options;
  const stop = new AbortController();
  const signal = AbortSignal.any([options.signal, stop.signal]);
  const wakeup = new Wakeup(clock);
  let pending: FleetConfig | undefined;

  function onError(message: string): void {
    log.error({ path }, `config refused, so the last good one stays:\n${message}`);
    options.refused(message);
  }

  function onChange(bytes: Uint8Array): void {
    const config = parseAndWarn(bytes, path, log);
    if (typeof config === "string") return onError(config);
    pending = config;
    wakeup.ring();
  }

  async function applyChanges(): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      const config = pending;
      if (!config) {
        await wakeup.wait(signal);
        continue;
      }
      try {
        await options.apply(config);
        if (pending === config) pending = undefined;
        failures = 0;
        log.info({ path }, "config reloaded");
      } catch (error) {
        if (signal.aborted) return;
        log.warn({ path }, `config not applied yet, trying again: ${messageOf(error)}`);
        await wakeup.wait(signal, backoffMs(++failures, FIRST_RETRY_MS, LONGEST_RETRY_MS));
      }
    }
  }

  // Watching goes on while a config waits for the store, so that a stale one is not applied.
  const applying = applyChanges();
  try {
    await watchFile({ path, initial, clock, signal, onChange, onError });
  } finally {
    stop.abort();
    await applying;
  }
}

/** The config, or its errors as lines. */
function parseAndWarn(bytes: Uint8Array, path: string, log: Log): FleetConfig | string {
  const { config, errors, warnings } = parseConfig(bytes, path);
  for (const warning of warnings) log.warn(formatProblem(warning));
  return config ?? errors.map(formatProblem).join("\n");
}
