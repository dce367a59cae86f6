import { resolve } from "node:path";
import { notADuration, parseDuration } from "./duration.ts";
import { UsageError } from "./errors.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** The flags that were given, by their settings' camelCase keys. */
export type FlagValues = Readonly<Record<string, string | boolean | undefined>>;

export interface Setting<T> {
  readonly help: string;
  /** Stands for the value in help, as in `--data-dir DIR`. A switch has none. */
  readonly placeholder: string | undefined;
  /** As a user would write it. */
  readonly default: string | undefined;
  /** Gets undefined when there is neither a value nor a default. Refuses with a UsageError. */
  parse(text: string | undefined): T;
}

/** The key `leasingConfig` is the flag `--leasing-config` and `PADDOCK_LEASING_CONFIG`. */
export type Settings<Own> = { readonly [Key in keyof Own]-?: Setting<Own[Key]> };

interface Options<Default> {
  readonly default?: Default;
  readonly placeholder?: string;
}

interface Builder<T, Default = string, Extra = object> {
  (help: string, options: Options<Default> & Extra & { readonly default: Default }): Setting<T>;
  (help: string, options?: Options<Default> & Extra): Setting<T | undefined>;
}

function builder<T, Default extends string | number = string, Extra extends object = object>(
  placeholder: string,
  read: (text: string, options: Extra | undefined) => T,
): Builder<T, Default, Extra> {
  function build(
    help: string,
    options: Options<Default> & Extra & { default: Default },
  ): Setting<T>;
  function build(help: string, options?: Options<Default> & Extra): Setting<T | undefined>;
  function build(help: string, options?: Options<Default> & Extra): Setting<T | undefined> {
    return {
      help,
      placeholder: options?.placeholder ?? placeholder,
      default: options?.default?.toString(),
      parse: (text) => (text === undefined ? undefined : read(text, options)),
    };
  }
  return build;
}

function refuse(problem: string): never {
  throw new UsageError(problem);
}

const filled = (text: string): string => (text === "" ? refuse("must not be empty") : text);

function choice<const T extends string>(
  help: string,
  options: { choices: readonly T[]; default: NoInfer<T>; placeholder?: string },
): Setting<T>;
function choice<const T extends string>(
  help: string,
  options: { choices: readonly T[]; placeholder?: string },
): Setting<T | undefined>;
function choice<T extends string>(
  help: string,
  options: Options<T> & { choices: readonly T[] },
): Setting<T | undefined> {
  const { choices } = options;
  const read = (text: string): T =>
    choices.find((known) => known === text) ??
    refuse(`${JSON.stringify(text)} is not one of ${choices.join(", ")}`);
  return builder<T>(choices.join("|"), read)(help, options);
}

export const setting = {
  text: builder("TEXT", filled),

  /** Resolved against the working directory. */
  path: builder("PATH", (text) => resolve(filled(text))),

  /** A positive Go duration, in milliseconds. */
  duration: builder("DURATION", (text) => {
    const ms = parseDuration(text) ?? refuse(notADuration(text));
    return ms > 0 ? Math.ceil(ms) : refuse(`${JSON.stringify(text)} must be longer than zero`);
  }),

  integer: builder<number, number, { min?: number; max?: number }>("N", (text, range) => {
    const { min = 0, max = Number.MAX_SAFE_INTEGER } = range ?? {};
    const value = /^-?\d+$/.test(text) ? Number(text) : NaN;
    if (value >= min && value <= max) return value;
    const bounds = range?.max === undefined ? `of at least ${min}` : `from ${min} to ${max}`;
    return refuse(`${JSON.stringify(text)} is not a whole number ${bounds}`);
  }),

  choice,

  /** A switch, off unless given. */
  flag: (help: string): Setting<boolean> => ({
    help,
    placeholder: undefined,
    default: undefined,
    parse(text = "false") {
      if (/^(true|1)$/i.test(text)) return true;
      if (/^(false|0)$/i.test(text)) return false;
      return refuse(`${JSON.stringify(text)} is neither true nor false`);
    },
  }),
};

/** What every process has, whichever services it runs. Durations are in milliseconds. */
export interface ProcessSettings {
  readonly dataDir: string;
  readonly databaseUrl?: string;
  readonly natsUrl?: string;
  readonly portBase: number;
  readonly logLevel: "debug" | "info" | "warn" | "error" | "silent";
  readonly logFormat: "auto" | "text" | "json";
  readonly eventRetention: number;
  readonly eventLimit: number;
  readonly heartbeat: number;
  readonly shutdownTimeout: number;
}

// It may hold a password, so the error does not repeat it.
const postgresUrl = builder("URL", (text) =>
  /^postgres(ql)?:\/\//.test(text) ? text : refuse("must start with postgres:// or postgresql://"),
);

export const processSettings: Settings<ProcessSettings> = {
  dataDir: setting.path("where state is kept", { default: ".paddock", placeholder: "DIR" }),
  databaseUrl: postgresUrl("keep state in PostgreSQL, which replicas can share"),
  natsUrl: setting.text("publish events to this NATS server", { placeholder: "URL" }),
  portBase: setting.integer("the first of the 20 ports to use", {
    default: 7400,
    min: 1,
    max: 65_535 - 19,
  }),
  logLevel: setting.choice("the least severe messages to log", {
    choices: ["debug", "info", "warn", "error", "silent"],
    default: "info",
  }),
  logFormat: setting.choice("auto is text on a terminal and JSON elsewhere", {
    choices: ["auto", "text", "json"],
    default: "auto",
  }),
  eventRetention: setting.duration("how long events are kept", { default: "24h" }),
  eventLimit: setting.integer("the most events that a service keeps", {
    default: 1_000_000,
    min: 1,
  }),
  heartbeat: setting.duration("how often a replica shows the others that it is alive", {
    default: "1s",
  }),
  shutdownTimeout: setting.duration("how long work in flight gets to finish at shutdown", {
    default: "10s",
  }),
};

export interface SettingDescription extends Omit<Setting<unknown>, "parse"> {
  readonly key: string;
  /** With its dashes: `--data-dir`. */
  readonly flag: string;
  readonly variable: string;
}

function namesOf(key: string): { flag: string; variable: string } {
  const words = key.split(/(?=[A-Z])/);
  return {
    flag: `--${words.join("-").toLowerCase()}`,
    variable: `PADDOCK_${words.join("_").toUpperCase()}`,
  };
}

function entriesOf(settings: object): [string, Setting<unknown>][] {
  return Object.entries(settings as Record<string, Setting<unknown>>);
}

export function describeSettings<Own extends object>(
  settings: Settings<Own>,
): SettingDescription[] {
  return entriesOf(settings).map(([key, { placeholder, help, default: fallback }]) => ({
    key,
    ...namesOf(key),
    placeholder,
    help,
    default: fallback,
  }));
}

/** A flag beats a variable, which beats the default. An empty variable counts as unset. */
export function readSettings<Own extends object>(
  settings: Settings<Own>,
  flags: FlagValues,
  env: Environment,
): Own {
  const values: Record<string, unknown> = {};
  const problems: string[] = [];
  for (const [key, definition] of entriesOf(settings)) {
    const { flag, variable } = namesOf(key);
    const given = flags[key]?.toString();
    try {
      values[key] = definition.parse(given ?? (env[variable] || definition.default));
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      problems.push(`${given === undefined ? variable : flag}: ${error.message}`);
    }
  }
  if (problems.length > 0) throw new UsageError(problems.join("\n"));
  return values as Own;
}
