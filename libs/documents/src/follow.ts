import { messageOf, UsageError } from "@paddock/runtime/errors";
import { backoffMs, type Clock, Wakeup } from "@paddock/runtime/time";
import type { Logger } from "pino";
import { readBytes } from "./files.ts";
import { formatProblem, type Problem } from "./problems.ts";
import { watchFile } from "./watch.ts";

export interface Parsed<Config> {
  /** Set when there are no errors. */
  readonly config?: Config;
  readonly errors: Problem[];
  readonly warnings: Problem[];
}

type Parse<Config> = (bytes: Uint8Array, file: string) => Parsed<Config>;
type Log = Pick<Logger, "info" | "warn" | "error">;

/** Reads the config at start. Throws one {@link UsageError} with a line for each error. */
export async function loadConfig<Config extends object>(
  path: string,
  parse: Parse<Config>,
  log: Log,
): Promise<{ config: Config; bytes: Uint8Array }> {
  const bytes = await readBytes(path);
  const config = parseAndWarn(bytes, path, parse, log);
  if (typeof config === "string") throw new UsageError(config);
  return { config, bytes };
}

export interface FollowOptions<Config> {
  readonly path: string;
  readonly parse: Parse<Config>;
  /** The bytes of the config in force. */
  readonly initial: Uint8Array;
  readonly clock: Clock;
  readonly log: Log;
  readonly signal: AbortSignal;
  /** Called again if it throws, until it succeeds or a newer config takes its place. */
  apply(config: Config): Promise<void>;
  /** The file is bad, empty or missing. Called once for each such change. */
  refused(message: string): void;
}

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 10_000;

/** Applies each good change to the file, one at a time, until the signal aborts. */
export async function followConfig<Config extends object>(
  options: FollowOptions<Config>,
): Promise<void> {
  const { path, parse, initial, clock, log } = options;
  const stop = new AbortController();
  const signal = AbortSignal.any([options.signal, stop.signal]);
  const wakeup = new Wakeup(clock);
  let pending: Config | undefined;

  function onError(message: string): void {
    log.error({ path }, `config refused, so the last good one stays:\n${message}`);
    options.refused(message);
  }

  function onChange(bytes: Uint8Array): void {
    const config = parseAndWarn(bytes, path, parse, log);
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
function parseAndWarn<Config>(
  bytes: Uint8Array,
  path: string,
  parse: Parse<Config>,
  log: Log,
): Config | string {
  const { config, errors, warnings } = parse(bytes, path);
  for (const warning of warnings) log.warn(formatProblem(warning));
  return config ?? errors.map(formatProblem).join("\n");
}
