import type { IncomingMessage } from "node:http";
import { PaddockError } from "@paddock/client";
import { backoffMs, type Clock, sleep } from "@paddock/runtime";
import {
  HEARTBEAT_MS,
  type LiveMessage,
  SERVICE_NAMES,
  type ServiceName,
  type ServiceState,
} from "../protocol.ts";
import type { Upstream } from "./upstream.ts";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;
/** For a service that is absent or closed to the user, which seldom changes. */
const RECHECK_MS = 30_000;

interface Follower {
  readonly upstream: Upstream;
  readonly clock: Clock;
  readonly sender: IncomingMessage;
  readonly signal: AbortSignal;
  readonly send: (message: LiveMessage) => Promise<void>;
}

/** Merges every service's Watch stream into one, since a browser has only six connections. */
export async function followAll(follower: Follower): Promise<void> {
  await Promise.all([beat(follower), ...SERVICE_NAMES.map((name) => follow(name, follower))]);
}

async function beat({ clock, signal, send }: Follower): Promise<void> {
  while (!signal.aborted) {
    await send({ kind: "heartbeat" });
    await sleep(clock, HEARTBEAT_MS, signal);
  }
}

/** Each attempt starts from now, and says `live`. That is the page's cue to read again. */
async function follow(service: ServiceName, follower: Follower): Promise<void> {
  const { upstream, clock, sender, signal, send } = follower;
  let reported: ServiceState | undefined;
  const report = async (state: ServiceState, message = ""): Promise<void> => {
    if (state !== reported || state === "live")
      await send({ kind: "state", service, state, message });
    reported = state;
  };
  // The SDK would ride out an outage in silence, and the page has to hear of it.
  const onRetry = (error: PaddockError): never => {
    throw error;
  };

  for (let failures = 1; !signal.aborted; failures += 1) {
    let pauseMs = backoffMs(failures, FIRST_RETRY_MS, LONGEST_RETRY_MS);
    try {
      let first = true;
      for await (const response of upstream.call(
        `${service}.watch`,
        {},
        { sender, signal, onRetry },
      )) {
        await (first ? report("live") : send({ kind: "event", service, response }));
        first = false;
        failures = 0;
        pauseMs = FIRST_RETRY_MS;
      }
    } catch (error) {
      if (!(error instanceof PaddockError) || error.code === "UNAUTHENTICATED") throw error;
      const state = stateAfter(error);
      // One replica's end is no outage until the next attempt has failed too.
      if (failures > 0) await report(state, error.message);
      if (state !== "down") pauseMs = RECHECK_MS;
    }
    await sleep(clock, pauseMs, signal);
  }
}

function stateAfter({ code }: PaddockError): ServiceState {
  if (code === "UNIMPLEMENTED") return "absent";
  return code === "PERMISSION_DENIED" ? "denied" : "down";
}
