import { connect, type Paddock, PaddockError } from "@paddock/client";
import { type Runtime, UsageError } from "@paddock/runtime";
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
  const server = runtime.addressOf(name) ?? settings[`${name}Server`];
  if (server === undefined) return undefined;
  try {
    const paddock = connect({ server, tracer: runtime.tracer, retryForMs: 0 });
    runtime.onStop(() => paddock.close());
    return paddock[name];
  } catch (cause) {
    if (!(cause instanceof PaddockError)) throw cause;
    throw new UsageError(cause.message.replace(/^server/, `--${name}-server`), { cause });
  }
}
