import { backoffMs } from "@paddock/runtime/time";
import {
  DEFINITIONS,
  HEARTBEAT_MS,
  type LiveMessage,
  type ServiceName,
  type ServiceState,
} from "../../src/protocol.ts";
import { Store } from "../store.ts";
import { results } from "./transport.ts";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;
const LONGEST_SILENCE_MS = 2.5 * HEARTBEAT_MS;

type WatchResponse<Service extends ServiceName> = ReturnType<
  (typeof DEFINITIONS)[Service]["methods"]["watch"]["responseType"]["create"]
>;

/** A message of a service's Watch stream: its `cursor`, `metadata` and `event`. */
export type LiveEvent = {
  [Service in ServiceName]: { readonly service: Service } & WatchResponse<Service>;
}[ServiceName];

export interface LiveListener {
  onEvent?(event: LiveEvent): void;
  /** The service's stream has begun anew, so events may have been missed: read again. */
  onResume?(service: ServiceName): void;
}

export interface ServiceStatus {
  readonly state: ServiceState;
  readonly message: string;
  readonly since: Date;
}

export interface LiveStatus {
  /** When the gateway was last heard. Undefined while it answers. */
  readonly lostAt?: Date;
  /** A service is missing until the gateway has tried it. */
  readonly services: Partial<Record<ServiceName, ServiceStatus>>;
}

export const liveStatus = new Store<LiveStatus>({ services: {} });
const listeners = new Set<LiveListener>();
/** A loss may be noticed long after it began, as when a laptop wakes or a tab is shown again. */
let heardAt = new Date();

export function listen(listener: LiveListener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Keeps the one stream open. A hidden tab gives it up, as all tabs share six connections. */
export function stayLive(): () => void {
  let visible = new AbortController();
  const restart = (): void => {
    visible.abort();
    visible = new AbortController();
    if (!document.hidden) void reconnect(visible.signal);
  };
  document.addEventListener("visibilitychange", restart);
  restart();
  return () => {
    document.removeEventListener("visibilitychange", restart);
    visible.abort();
    liveStatus.set({ services: {} });
  };
}

async function reconnect(signal: AbortSignal): Promise<void> {
  for (let failures = 1; !signal.aborted; failures += 1) {
    const silent = new AbortController();
    let timer = setTimeout(() => silent.abort(), LONGEST_SILENCE_MS);
    try {
      for await (const message of results("live", {}, AbortSignal.any([signal, silent.signal]))) {
        clearTimeout(timer);
        timer = setTimeout(() => silent.abort(), LONGEST_SILENCE_MS);
        failures = 1;
        receive(message as LiveMessage);
      }
    } catch {
      // Whatever the cause, the banner says that the page is out of date until it is back.
    }
    clearTimeout(timer);
    if (signal.aborted) return;
    liveStatus.set({ ...liveStatus.value, lostAt: heardAt });
    const pauseMs = backoffMs(failures, FIRST_RETRY_MS, LONGEST_RETRY_MS);
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

function receive(message: LiveMessage): void {
  heardAt = new Date();
  if (message.kind === "heartbeat") return;
  const { service } = message;
  if (message.kind === "event") {
    const response = DEFINITIONS[service].methods.watch.responseType.fromJSON(message.response);
    const event = { service, ...response } as LiveEvent;
    for (const listener of listeners) listener.onEvent?.(event);
    return;
  }
  const status = { state: message.state, message: message.message, since: new Date() };
  liveStatus.set({ services: { ...liveStatus.value.services, [service]: status } });
  if (status.state === "live") for (const listener of listeners) listener.onResume?.(service);
}
