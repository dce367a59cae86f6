import { PaddockError } from "@paddock/client";
import { addressesOf } from "@paddock/client/settings";
import { checkToken, readTls } from "@paddock/credentials";
import { readInput } from "@paddock/documents";
import { decode } from "@paddock/documents/decode";
import { UsageError } from "@paddock/runtime/errors";
import { describeSettings, type Environment, readSettings } from "@paddock/runtime/settings";
import {
  type ContextSettings,
  contextSettings,
  type SavedContext,
  TOKEN_SOURCES,
} from "./settings.ts";
import { addressesIn } from "./target.ts";
import { openKubeconfig } from "./tokens.ts";

export interface SetFlags extends ContextSettings {
  readonly tokenStdin?: boolean;
  readonly unset?: readonly string[];
  readonly use?: boolean;
}

const SETTINGS = describeSettings(contextSettings);

/** The context as the flags leave it, checked. A new source of tokens replaces the old one. */
export async function changed(
  before: SavedContext,
  { unset = [], tokenStdin, ...flags }: SetFlags,
  env: Environment,
): Promise<SavedContext> {
  const given: SavedContext = {
    ...withoutEmpty(readSettings(contextSettings, flags, {})),
    ...(tokenStdin && { token: await tokenFromStdin() }),
  };
  const sources = TOKEN_SOURCES.filter((key) => key in given);
  if (sources.length > 1) {
    throw new UsageError(
      "give one of --token-stdin, --token-file, --token-command and --kubeconfig",
    );
  }
  const dropped = [
    ...unset.map((name) => SETTINGS.find(({ flag }) => flag === `--${name}`)?.key ?? name),
    ...(sources.length > 0 ? TOKEN_SOURCES : []),
    ...(sources.length > 0 || unset.includes("kubeconfig") ? ["kubeContext"] : []),
  ];
  const kept = Object.entries(before).filter(([key]) => !dropped.includes(key));
  const after: SavedContext = { ...Object.fromEntries(kept), ...given };

  checkAddresses(after);
  readTls({ caFile: after.caFile, certFile: after.clientCertFile, keyFile: after.clientKeyFile });
  if (after.kubeconfig === undefined) {
    if (after.kubeContext === undefined) return after;
    throw new UsageError("--kube-context goes with --kubeconfig");
  }
  // Fixed now, or switching kubectl to another cluster would send that one's token here.
  const { context } = await openKubeconfig(after.kubeconfig, after.kubeContext, env);
  return { ...after, kubeContext: context };
}

function checkAddresses(context: SavedContext): void {
  const values = new Map<string, unknown>(Object.entries(context));
  for (const { key, flag } of SETTINGS.filter((each) => each.flag.endsWith("-server"))) {
    const list = values.get(key);
    try {
      if (typeof list === "string") addressesOf("", list, {});
    } catch (error) {
      if (!(error instanceof PaddockError)) throw error;
      throw new UsageError(error.message.replace(/^server/, flag));
    }
  }
  addressesIn(context);
}

async function tokenFromStdin(): Promise<string> {
  if (process.stdin.isTTY) {
    throw new UsageError("--token-stdin reads a pipe or a file: a terminal would show the token");
  }
  const { bytes } = await readInput("-");
  let text;
  try {
    text = decode(bytes);
  } catch {
    throw new UsageError("standard input is not text");
  }
  return checkToken("standard input", text);
}

function withoutEmpty(settings: ContextSettings): ContextSettings {
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value));
}
