import { UsageError } from "@paddock/runtime/errors";
import { describeSettings } from "@paddock/runtime/settings";
import type { OutputOptions } from "../shared/options.ts";
import { fields, note, print, table } from "../shared/output.ts";
import { changed, type SetFlags } from "./change.ts";
import { contextSettings, type SavedContext } from "./settings.ts";
import { ContextStore } from "./store.ts";
import { addressesIn, addressVariableIn, contextInUse } from "./target.ts";

const { env } = process;

export async function set(name: string, flags: SetFlags): Promise<void> {
  const store = new ContextStore(env);
  store.write(name, await changed(store.has(name) ? store.read(name) : {}, flags, env));
  note(`Saved the context "${name}".`);
  if (flags.use) await use(name, {});
}

export async function use(name: string | undefined, { none = false }): Promise<void> {
  if (none === (name !== undefined)) throw new UsageError("give a context's name, or --none");
  new ContextStore(env).use(name);
  note(name ? `The current context is "${name}".` : "There is no current context.");
  const variable = env.PADDOCK_CONTEXT ? "PADDOCK_CONTEXT" : addressVariableIn(env);
  if (variable) note(`warning: ${variable} is set in this shell, and comes first`);
}

export async function remove(name: string): Promise<void> {
  new ContextStore(env).remove(name);
  note(`Removed the context "${name}".`);
}

export async function list({ output }: OutputOptions): Promise<void> {
  const store = new ContextStore(env);
  const active = contextInUse(store, env);
  const contexts = store.names().flatMap((name) => {
    try {
      const saved = store.read(name);
      return [
        { name, inUse: name === active, servers: addressesIn(saved), credentials: kindsIn(saved) },
      ];
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      note(`warning: ${error.message}`);
      return [];
    }
  });
  print(output, contexts, () =>
    table(
      ["NAME", "IN USE", "SERVERS", "CREDENTIALS"],
      contexts.map((each) => [
        each.name,
        each.inUse ? "yes" : "",
        each.servers.join(","),
        each.credentials.join(", "),
      ]),
      "No contexts: save one with `paddock context set`.",
    ),
  );
}

export async function get(given: string | undefined, { output }: OutputOptions): Promise<void> {
  const store = new ContextStore(env);
  const name = given ?? contextInUse(store, env);
  if (name === undefined) throw new UsageError("no context is in use: give a name");
  const { token, ...settings } = store.read(name);
  const values = new Map<string, string | boolean | undefined>(Object.entries(settings));
  const rows = describeSettings(contextSettings).map(
    ({ key, flag }) => [flag.slice(2), values.get(key)?.toString()] as const,
  );
  print(output, { name, ...settings, hasToken: Boolean(token) }, () =>
    fields({ name, ...Object.fromEntries(rows), token: token && "(saved)" }),
  );
}

function kindsIn(saved: SavedContext): string[] {
  const kinds = {
    "saved token": saved.token,
    "token file": saved.tokenFile,
    "token command": saved.tokenCommand,
    kubeconfig: saved.kubeconfig,
    certificate: saved.clientCertFile,
  };
  return Object.entries(kinds).flatMap(([kind, value]) => (value ? [kind] : []));
}
