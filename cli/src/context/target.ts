import type { ConnectOptions } from "@paddock/client";
import {
  ADDRESS_VARIABLES,
  addressesOf,
  CREDENTIAL_VARIABLES,
  credentialSettings,
  readCredentials,
  SERVICE_NAMES,
  type ServiceName,
  serverVariable,
} from "@paddock/client/settings";
import { UsageError } from "@paddock/runtime/errors";
import { describeSettings, type Environment, type Settings } from "@paddock/runtime/settings";
import { shellWord } from "../dev/shell.ts";
import type { ServerOptions } from "../shared/options.ts";
import { contextSettings, type SavedContext } from "./settings.ts";
import { ContextStore } from "./store.ts";

/** Where a command's calls go, and as whom. */
export interface Target {
  /** The name of the saved context that is in use, if one is. */
  readonly context: string | undefined;
  readonly connect: ConnectOptions & { readonly env: Environment };
}

/** Ranks flags, variables and saved contexts, so that no credential reaches a server that is not its own. */
export function findTarget(options: ServerOptions, env: Environment): Target {
  const { server } = options;
  const chosen = chooseContext(options, env);
  if (!chosen) {
    return {
      context: undefined,
      connect: { server, env, ...readCredentials({ ...options }, env) },
    };
  }
  const { name, saved } = chosen;
  const overrides = withoutOtherServers(env);
  const ownToken = Boolean(
    options.tokenFile || overrides.PADDOCK_TOKEN || overrides.PADDOCK_TOKEN_FILE,
  );
  const merged: Environment = {
    ...variablesOfContext(saved),
    ...(ownToken && { PADDOCK_TOKEN: undefined, PADDOCK_TOKEN_FILE: undefined }),
    ...Object.fromEntries(
      CREDENTIAL_VARIABLES.flatMap((key) => (overrides[key] ? [[key, overrides[key]]] : [])),
    ),
  };
  const credentials = readCredentials({ ...options }, merged);
  const token = credentials.token ?? (ownToken ? undefined : tokenFunction(saved, env));
  return { context: name, connect: { server, env: merged, ...credentials, token } };
}

/** The environment in which a child's own `paddock` commands reach `service` as this one does. */
export function childEnvironment(
  options: ServerOptions,
  service: ServiceName,
  env: Environment,
): NodeJS.ProcessEnv {
  const context = chooseContext(options, env)?.name;
  const inherited = context ? withoutOtherServers(env) : env;
  return {
    ...inherited,
    PADDOCK_CONTEXT: context,
    ...(!context && options.server && { [serverVariable(service)]: options.server }),
    ...(options.tokenFile && { PADDOCK_TOKEN: undefined }),
    ...variablesOf(credentialSettings, options),
  };
}

/** The flags that make a suggested command connect as this one did. */
export function connectionFlags(options: ServerOptions): string[] {
  const given = new Map<string, unknown>(Object.entries(options));
  const named = ["server", "context"].map((key) => ({ key, flag: `--${key}` }));
  return [...named, ...describeSettings(credentialSettings)].flatMap(({ key, flag }) => {
    const value = given.get(key);
    if (typeof value === "string") return [`${flag} ${shellWord(value)}`];
    return value ? [flag] : [];
  });
}

/** Every address that the context names. Throws if one is malformed. */
export function addressesIn(saved: SavedContext): string[] {
  const env = variablesOfContext(saved);
  return [...new Set(SERVICE_NAMES.flatMap((service) => addressesOf(service, undefined, env)))];
}

/** The first variable that names a server, and so sets the current context aside. */
export function addressVariableIn(env: Environment): string | undefined {
  return ADDRESS_VARIABLES.find((name) => env[name]);
}

/** The context of a command that is given no flags. */
export function contextInUse(store: ContextStore, env: Environment): string | undefined {
  return env.PADDOCK_CONTEXT || (addressVariableIn(env) ? undefined : store.current());
}

function chooseContext({ context, server }: ServerOptions, env: Environment) {
  const store = new ContextStore(env);
  const name = context ?? contextInUse(store, env);
  if (name === undefined) return undefined;
  const saved = store.read(name);
  const own = addressesIn(saved);
  const stranger = server && addressesOf("", server, {}).find((each) => !own.includes(each));
  if (!stranger) return { name, saved };
  if (!context) return undefined;
  throw new UsageError(
    `the context "${name}" does not name ${stranger}, so its credentials are not sent there: ` +
      "leave out --context or --server",
  );
}

/** Credentials in variables belong to the server in variables, if there is one. */
function withoutOtherServers(env: Environment): Environment {
  if (!addressVariableIn(env)) return env;
  const dropped = [...ADDRESS_VARIABLES, ...CREDENTIAL_VARIABLES];
  return Object.fromEntries(Object.entries(env).filter(([name]) => !dropped.includes(name)));
}

function variablesOfContext(saved: SavedContext): Environment {
  const variables = variablesOf(contextSettings, saved);
  // A service with no address must not fall back on the default, which the context does not name.
  const first = addressVariableIn(variables);
  if (!first) throw new UsageError("a context needs an address: give it --server");
  return { ...variables, PADDOCK_SERVER: variables[first], PADDOCK_TOKEN: saved.token };
}

function variablesOf<Own extends object>(settings: Settings<Own>, values: Own): Environment {
  const given = new Map<string, string | boolean | undefined>(Object.entries(values));
  return Object.fromEntries(
    describeSettings(settings).flatMap(({ key, variable }) =>
      given.get(key) ? [[variable, String(given.get(key))]] : [],
    ),
  );
}

function tokenFunction({ tokenCommand, kubeconfig, kubeContext }: SavedContext, env: Environment) {
  const load = () => import("./tokens.ts");
  if (tokenCommand) return async () => (await load()).tokenFromCommand(tokenCommand, env);
  if (!kubeconfig) return undefined;
  return async () => (await (await load()).openKubeconfig(kubeconfig, kubeContext, env)).token();
}
