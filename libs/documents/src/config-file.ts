import type { Runtime } from "@paddock/runtime";
import { messageOf, UsageError } from "@paddock/runtime/errors";
import { Scope } from "@paddock/runtime/scope";
import { backoffMs, Wakeup } from "@paddock/runtime/time";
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
type Host = Pick<Runtime, "clock" | "log" | "run">;

/** Called again if it throws, until it succeeds or a newer config takes its place. */
type Apply<Config> = (config: Config) => Promise<void> | void;

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 10_000;

/** A file that a process reads at its start, and again whenever it changes. It may be given none. */
export class ConfigFile<Config extends object> {
  readonly path: string | undefined;
  readonly #host: Host;
  readonly #parse: Parse<Config>;
  #initial: Uint8Array = new Uint8Array();
  #current: Config | undefined;
  #error: string | undefined;

  private constructor(host: Host, path: string | undefined, parse: Parse<Config>) {
    this.path = path;
    this.#host = host;
    this.#parse = parse;
  }

  /** Throws one {@link UsageError} with a line for each error in the file. */
  static async load<Config extends object>(
    host: Host,
    path: string | undefined,
    parse: Parse<Config>,
  ): Promise<ConfigFile<Config>> {
    const file = new ConfigFile(host, path, parse);
    if (path === undefined) return file;
    file.#initial = await readBytes(path);
    const config = file.#read(file.#initial, path);
    if (typeof config === "string") throw new UsageError(config);
    file.#current = config;
    return file;
  }

  /** The last good content. */
  get current(): Config | undefined {
    return this.#current;
  }

  /** Why the file, as it now is, was refused: it is bad, empty or missing. */
  get error(): string | undefined {
    return this.#error;
  }

  /** Applies each good change, one at a time, until the process stops. */
  follow(apply: Apply<Config> = () => undefined): void {
    const { path } = this;
    if (path !== undefined) this.#host.run("config", (stop) => this.#follow(path, apply, stop));
  }

  async #follow(path: string, apply: Apply<Config>, stop: AbortSignal): Promise<void> {
    const { clock, log } = this.#host;
    const ended = new Scope(stop);
    const { signal } = ended;
    const changed = new Wakeup(clock);
    const onError = (message: string): void => {
      log.error({ path }, `config refused, so the last good one stays:\n${message}`);
      this.#error = message;
    };
    const onChange = (bytes: Uint8Array): void => {
      const config = this.#read(bytes, path);
      if (typeof config === "string") return onError(config);
      this.#current = config;
      this.#error = undefined;
      changed.ring();
    };

    // Watching goes on while a config waits for the store, so that a stale one is not applied.
    const applying = this.#applyChanges(apply, changed, signal);
    try {
      await watchFile({ path, initial: this.#initial, clock, signal, onChange, onError });
    } finally {
      ended.abort();
      await applying;
    }
  }

  async #applyChanges(apply: Apply<Config>, changed: Wakeup, signal: AbortSignal): Promise<void> {
    const { log } = this.#host;
    const { path } = this;
    let applied = this.#current;
    let failures = 0;
    while (!signal.aborted) {
      const config = this.#current;
      if (!config || config === applied) {
        await changed.wait(signal);
        continue;
      }
      try {
        await apply(config);
        applied = config;
        failures = 0;
        log.info({ path }, "config reloaded");
      } catch (error) {
        if (signal.aborted) return;
        log.warn({ path }, `config not applied yet, trying again: ${messageOf(error)}`);
        await changed.wait(signal, backoffMs(++failures, FIRST_RETRY_MS, LONGEST_RETRY_MS));
      }
    }
  }

  /** The config, or its errors as lines. */
  #read(bytes: Uint8Array, path: string): Config | string {
    const { config, errors, warnings } = this.#parse(bytes, path);
    for (const warning of warnings) this.#host.log.warn(formatProblem(warning));
    return config ?? errors.map(formatProblem).join("\n");
  }
}
