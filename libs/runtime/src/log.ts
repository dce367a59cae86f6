import { destination, type Logger, pino, stdTimeFunctions } from "pino";
import { codeOf, messageOf, OperatorError } from "./errors.ts";
import type { ProcessSettings } from "./settings.ts";

export interface LogDestination {
  write(line: string): unknown;
  readonly isTTY?: boolean;
}

const LONGEST_BACKLOG_BYTES = 1024 * 1024;

export function createLog(
  { logLevel, logFormat }: Pick<ProcessSettings, "logLevel" | "logFormat">,
  output: LogDestination = standardError(),
): Logger {
  const asText = logFormat === "auto" ? output.isTTY : logFormat === "text";
  return pino(
    {
      level: logLevel,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      serializers: { err: describeError },
    },
    { write: (line) => void output.write(asText ? readable(line) : line) },
  );
}

function standardError(): LogDestination {
  const stream = destination({ fd: 2, sync: true, maxLength: LONGEST_BACKLOG_BYTES });
  // A log that cannot be written, as on a full disk, must not stop the service.
  stream.on("error", () => {});
  return { write: (line) => stream.write(line), isTTY: process.stderr.isTTY };
}

interface ErrorFields {
  readonly message: string;
  readonly code?: string;
  readonly stack?: string;
}

/** Leaves out the error's other properties, where drivers put rows and connection strings. */
function describeError(error: unknown): ErrorFields {
  const isBug = error instanceof Error && !(error instanceof OperatorError);
  return { message: messageOf(error), code: codeOf(error), stack: isBug ? error.stack : undefined };
}

interface Entry {
  readonly time: string;
  readonly level: string;
  readonly service?: string;
  readonly msg?: string;
  readonly err?: ErrorFields;
}

function readable(json: string): string {
  const { time, level, service, msg = "", err, ...fields } = JSON.parse(json) as Entry;
  const words = [
    new Date(time).toTimeString().slice(0, 8),
    String(level).toUpperCase().padEnd(5),
    ...(service ? [`${service}:`] : []),
    err && err.message !== msg ? `${msg}: ${err.message}` : msg,
    ...Object.entries(fields).map(([key, value]) => `${key}=${quoted(value)}`),
  ];
  const frames = err?.stack?.split("\n").filter((line) => line.startsWith("    at ")) ?? [];
  // Further lines are indented, so that text from a user cannot pass for an entry.
  const lines = [words.join(" ").replaceAll("\n", "\n    "), ...frames];
  return `${lines.join("\n").replace(/(?!\n)[\p{Cc}\p{Bidi_Control}]/gu, escaped)}\n`;
}

function quoted(value: unknown): string {
  return typeof value === "string" && /^[^\s"=]+$/.test(value) ? value : JSON.stringify(value);
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
