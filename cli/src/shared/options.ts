// Loaded for every command line, so it imports nothing heavier than commander.
import { type CredentialSettings, credentialSettings } from "@paddock/client/settings";
import { notADuration, parseDuration } from "@paddock/runtime/duration";
import { describeSettings, type SettingDescription } from "@paddock/runtime/settings";
import { type Command, InvalidArgumentError, Option } from "commander";

const FORMATS = ["table", "json", "yaml"] as const;
const CONNECTION = "Connection:";
const INT32_MAX = 2 ** 31 - 1;

export type OutputFormat = (typeof FORMATS)[number] | "name";

export interface OutputOptions {
  readonly output: OutputFormat;
}

export interface ServerOptions extends CredentialSettings {
  readonly server?: string;
  readonly context?: string;
}

export function outputOption(): Option {
  return new Option("-o, --output <format>", "how to print the result")
    .choices(FORMATS)
    .default("table");
}

/** Adds `-o name` to a command whose result has an id or a name, or is a list of such. */
export function offerNames(command: Command): Command {
  command.options.find(({ long }) => long === "--output")?.choices([...FORMATS, "name"]);
  return command;
}

/** Every use of `-l` must match. */
export function selectorOption(description: string): Option {
  return new Option("-l, --selector <selector>", `${description}; may be repeated`).argParser(
    commaJoined,
  );
}

/** Marks a command as one that calls a server, which also gives it the credentials' options. */
export function serverOption(): Option {
  return new Option(
    "--server <address>",
    "host:port, or a comma-separated list of replicas (default: $PADDOCK_SERVER, the context's, or 127.0.0.1:7400)",
  ).helpGroup(CONNECTION);
}

export function isConnectionOption(option: Option): boolean {
  return option.helpGroupHeading === CONNECTION;
}

/** Done once for the whole tree, so that no command that calls a server can be left out. */
export function addCredentialOptions(program: Command): void {
  const options = [
    new Option("--context <name>", "use this saved context (env: PADDOCK_CONTEXT)").argParser(
      nonEmpty,
    ),
    ...describeSettings(credentialSettings).map((each) =>
      settingOption(each, `env: ${each.variable}`),
    ),
  ].map((option) => option.helpGroup(CONNECTION));
  const visit = (command: Command): void => {
    if (command.options.some(isConnectionOption)) {
      for (const option of options) command.addOption(option);
    }
    command.commands.forEach(visit);
  };
  visit(program);
}

export function settingOption(
  { flag, placeholder, help, isList }: SettingDescription,
  remark?: string,
): Option {
  const flags = placeholder === undefined ? flag : `${flag} <${placeholder.toLowerCase()}>`;
  const about = isList ? `${help}; may be repeated` : help;
  const option = new Option(flags, remark === undefined ? about : `${about} (${remark})`);
  return isList ? option.argParser(commaJoined) : option;
}

/** Adds a subcommand that calls a service and prints the result. */
export function clientCommand(parent: Command, name: string, description: string): Command {
  return parent
    .command(name)
    .description(description)
    .addOption(outputOption())
    .addOption(serverOption());
}

/** Text for `addHelpText("after", …)`. A line that starts with `#` explains the next. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

/** A Go duration, zero included, as milliseconds. */
export function durationMs(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError(`${notADuration(text)}.`);
  if (ms < 0) throw new InvalidArgumentError("It cannot be negative.");
  return Math.ceil(ms);
}

export function positiveDurationMs(text: string): number {
  const ms = durationMs(text);
  if (ms === 0) throw new InvalidArgumentError("It must be longer than zero.");
  return ms;
}

export function integerBetween(least: number, most: number): (text: string) => number {
  return (text) => {
    const value = /^[+-]?\d+$/.test(text) ? Number(text) : NaN;
    if (value >= least && value <= most) return value;
    const range = most >= INT32_MAX ? `from ${least} up` : `from ${least} to ${most}`;
    const problem = value > most && most >= INT32_MAX ? "It is too large." : "";
    throw new InvalidArgumentError(problem || `Give a whole number ${range}.`);
  };
}

export const count = integerBetween(1, INT32_MAX);

/** A time in the past: a duration before now, a date in UTC, or an RFC 3339 time. */
export function pastTime(text: string): Date {
  // Go's durations have no days, but history is asked for in them.
  const ago = text.replace(/^(\d+(?:\.\d+)?)d/, (_, days) => `${Number(days) * 24}h`);
  if (parseDuration(ago) !== undefined) return new Date(Date.now() - durationMs(ago));
  const [, day] = /^(\d{4}-\d\d-\d\d)(?:T[\d:.]+(?:Z|[+-]\d\d:\d\d))?$/.exec(text) ?? [];
  // Date would read the 31st of February as a day in March.
  const exists = day && (new Date(day).toJSON() as string | null)?.startsWith(day);
  if (exists && !Number.isNaN(Date.parse(text))) return new Date(text);
  throw new InvalidArgumentError(
    "Give a duration such as 24h, a date such as 2030-01-31, or a time such as 2030-01-31T09:00:00Z.",
  );
}

/** For a value that the API would read as "unset", as when a script's variable is empty. */
export function nonEmpty(text: string): string {
  if (text === "") throw new InvalidArgumentError("It cannot be empty.");
  return text;
}

/** Joins each use of an option whose value is a list with commas. */
function commaJoined(text: string, earlier: string | undefined): string {
  return (earlier ? `${earlier},` : "") + nonEmpty(text);
}

/** Collects each use of an option. */
export function repeated<Value>(parse: (text: string) => Value) {
  return (text: string, earlier: readonly Value[] = []): Value[] => [...earlier, parse(text)];
}
