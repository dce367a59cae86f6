import { resolve } from "node:path";
import type { Field } from "@paddock/documents";
import type { CommandAction, HookAction, StepConfig } from "../domain/config.ts";
import { LIMITS } from "../domain/limits.ts";
import { readBundleAction } from "./bundle.ts";
import { programProblem, tokenFileProblem } from "./local-files.ts";
import { readDurationMs } from "./values.ts";

/** How to treat the files that steps name. */
export interface Paths {
  /** What relative paths start from. */
  readonly folder: string;
  /** Warns of those that this machine lacks. */
  readonly checkFiles: boolean;
}

/** Where a `paddock:` key stands. */
export interface Scope extends Paths {
  /** The entry's type, or "" at the top of the file. */
  readonly type: string;
}

const KEYS = [
  "command",
  "janitor-args",
  "url",
  "token-file",
  "manifests",
  "service-account",
  "namespace",
  "concurrency",
  "timeout",
  "backoff",
  "attempts",
] as const;
type Keys = (key: (typeof KEYS)[number]) => Field;

const KINDS = ["command", "url", "manifests"] as const;
const EXTRAS = [
  ["janitor-args", "command"],
  ["token-file", "url"],
  ["service-account", "manifests"],
  ["namespace", "manifests"],
] as const;
const READERS = {
  command: readCommand,
  url: readHook,
  manifests: (key: Keys, { folder }: Scope) => readBundleAction(key, folder),
};

const DEFAULTS = { concurrency: 20, timeoutMs: 3_600_000, backoffMs: 30_000, attempts: 5 };

/** False turns off an inherited step. */
export function readStep(field: Field, scope: Scope): StepConfig | false | undefined {
  if (!field.node) return undefined;
  if (field.scalar?.value === false) return false;
  if (field.node.kind !== "map")
    return field.error("must be false, or a map with command, url or manifests");

  const key = field.keys(KEYS, (unknown, message) => unknown.error(message));
  const limits = {
    concurrency: key("concurrency").integer(1, LIMITS.stepConcurrency) ?? DEFAULTS.concurrency,
    timeoutMs: readDurationMs(key("timeout")) ?? DEFAULTS.timeoutMs,
    backoffMs: readDurationMs(key("backoff")) ?? DEFAULTS.backoffMs,
    attempts: key("attempts").integer(1, LIMITS.stepAttempts) ?? DEFAULTS.attempts,
  };
  const [kind, second] = KINDS.filter((each) => key(each).present);
  if (!kind || second) return field.error("must have exactly one of command, url and manifests");
  for (const [extra, belongsWith] of EXTRAS) {
    if (belongsWith !== kind && key(extra).present)
      key(extra).error(`goes with ${belongsWith}, not with ${kind}`);
  }
  const action = READERS[kind](key, scope);
  return action && { action, definedBy: scope.type, ...limits };
}

function readCommand(key: Keys, { folder, checkFiles }: Scope): CommandAction | undefined {
  const janitorArgs = key("janitor-args").boolean() ?? false;
  const field = key("command");
  if (field.node?.kind !== "list") {
    return field.error("must be a list such as [./clean.sh, --force], since no shell is used");
  }
  const [program, ...args] = field.items().map(readArgument);
  if (field.node.items.length === 0 || program === "") {
    return field.error("must start with a program");
  }
  if (program === undefined) return undefined;
  // A bare name is looked for on PATH.
  const path = program.includes("/") ? resolve(folder, program) : program;
  if (args.length === 0 && /\s/.test(program)) {
    field.warn("is one word, since no shell splits it: give each argument an item of its own");
  } else if (checkFiles) warnOfFile(field, path, programProblem(path));
  return { kind: "command", command: [path, ...args.map((arg) => arg ?? "")], janitorArgs };
}

function readArgument(field: Field): string | undefined {
  if (!field.present) return field.error("YAML reads this as null: put it in quotes");
  const text = field.written();
  return text?.includes("\0") ? field.error("must not hold a NUL character") : text;
}

/** No message repeats the URL, which may hold a secret. */
function readHook(key: Keys, { folder, checkFiles }: Scope): HookAction | undefined {
  const tokenFile = key("token-file").present ? readArgument(key("token-file")) : undefined;
  if (tokenFile === "") key("token-file").error("must not be empty");
  const tokenPath = tokenFile && resolve(folder, tokenFile);
  if (tokenPath && checkFiles)
    warnOfFile(key("token-file"), tokenPath, tokenFileProblem(tokenPath));

  const field = key("url");
  const text = field.written();
  if (text === undefined) return undefined;
  if (!/^https?:\/\/\S+$/i.test(text) || !URL.canParse(text)) {
    return field.error("must be an http:// or https:// URL");
  }
  const url = new URL(text);
  if (url.username !== "" || url.password !== "") {
    return field.error("must not hold credentials: use token-file");
  }
  return { kind: "hook", url: url.href, ...(tokenPath && { tokenFile: tokenPath }) };
}

/** The path is shown whole, since its end is what the reader wrote. */
function warnOfFile(field: Field, path: string, problem: string | undefined): void {
  if (problem) field.warn(`${JSON.stringify(path)} ${problem}`);
}
