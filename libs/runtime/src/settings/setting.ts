import { resolve } from "node:path";
import { notADuration, parseDuration } from "../duration.ts";
import { UsageError } from "../errors.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** The flags that were given, by their settings' camelCase keys. */
export type FlagValues = Readonly<Record<string, string | boolean | undefined>>;

export interface Setting<T> {
  readonly help: string;
  /** Stands for the value in help, as in `--data-dir DIR`. A switch has none. */
  readonly placeholder: string | undefined;
  /** As a user would write it. */
  readonly default: string | undefined;
  /** Its value is a list with commas, to which each use of the flag adds. */
  readonly isList?: boolean | undefined;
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

export function builder<T, Default extends string | number = string, Extra extends object = object>(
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

export function refuse(problem: string): never {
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

  /** Names with commas between them. None, unless given. */
  list: (help: string, placeholder: string): Setting<readonly string[]> => ({
    help,
    placeholder,
    default: undefined,
    isList: true,
    parse: (text) => text?.split(",").map((item) => filled(item.trim())) ?? [],
  }),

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

export function file(help: string): Setting<string | undefined> {
  return setting.path(help, { placeholder: "FILE" });
}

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
  return entriesOf(settings).map(([key, { placeholder, help, default: fallback, isList }]) => ({
    key,
    ...namesOf(key),
    placeholder,
    help,
    default: fallback,
    isList,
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
