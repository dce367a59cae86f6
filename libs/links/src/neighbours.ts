import { connect, type ConnectOptions, type Paddock, PaddockError } from "@paddock/client";
import { credentialsOf } from "@paddock/client/settings";
import { isAllLocal, RELAYED_HEADER, type Runtime, UsageError } from "@paddock/runtime";
import { watchLink } from "./link-health.ts";
import type { LinkSettings, NeighbourName } from "./settings.ts";

/**
 * A client of the service in this process, or else of the one that the settings name. Undefined if there is
 * neither, which turns the link off. A call tries each replica once: its loop does the retrying,
 * and says meanwhile what it waits for.
 */
export function connectNeighbour<Name extends NeighbourName>(
  runtime: Runtime,
  name: Name,
  settings: LinkSettings,
): Paddock[Name] | undefined {
  const own = runtime.addressOf(name);
  const server = own ?? settings[`${name}Server`];
  if (server === undefined) return undefined;
  // A token has no flag, since every user of a machine can read a command line.
  const credentials = own
    ? { token: runtime.ownToken }
    : credentialsOf(settings, process.env.PADDOCK_TOKEN);
  return open(runtime, name, { server, ...credentials, onOutcome: watchLink(runtime, name) });
}

/**
 * The same for a service that calls on its users' behalf, with a `token` on each call. It has no
 * credentials of its own to fall back on: of the settings it takes only whom to trust.
 */
export function connectForUsers<Name extends NeighbourName>(
  runtime: Runtime,
  name: Name,
  settings: LinkSettings,
): Paddock[Name] | undefined {
  const own = runtime.addressOf(name);
  const server = own ?? settings[`${name}Server`];
  if (server === undefined) return undefined;
  if (own) return open(runtime, name, { server });
  const { tls, allowPlaintextToken } = credentialsOf(settings);
  const trust = tls && { caFile: settings.caFile, serverName: settings.tlsServerName };
  // A service with no authentication would take anyone who can reach this process for `local`.
  const marked = !isAllLocal(runtime.settings) && { metadata: { [RELAYED_HEADER]: "true" } };
  return open(runtime, name, { server, tls: trust, allowPlaintextToken, ...marked });
}

function open<Name extends NeighbourName>(
  runtime: Runtime,
  name: Name,
  options: ConnectOptions,
): Paddock[Name] {
  try {
    const paddock = connect({ ...options, env: {}, tracer: runtime.tracer, retryForMs: 0 });
    runtime.onStop(() => paddock.close());
    return paddock[name];
  } catch (cause) {
    if (!(cause instanceof PaddockError)) throw cause;
    throw new UsageError(cause.message.replace(/^server/, `--${name}-server`), { cause });
  }
}
