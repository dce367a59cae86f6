import type { ServiceImplementation } from "nice-grpc";
import type { HealthDefinition } from "nice-grpc-server-health";
import { ApiError } from "../errors.ts";
import type { Call } from "../service.ts";
import { type Clock, sleep } from "../time.ts";

const SERVING = 1;
const NOT_SERVING = 2;
const SERVICE_UNKNOWN = 3;
const WATCH_INTERVAL_MS = 1000;

/** `isReady` gets a gRPC service's full name, or "" for the process; undefined means unknown. */
export function healthHandlers(
  isReady: (service: string) => boolean | undefined,
  clock: Clock,
): ServiceImplementation<typeof HealthDefinition, Call> {
  const statusOf = (service: string) => {
    const ready = isReady(service);
    if (ready === undefined) return SERVICE_UNKNOWN;
    return ready ? SERVING : NOT_SERVING;
  };
  return {
    async check({ service }) {
      const status = statusOf(service);
      if (status !== SERVICE_UNKNOWN) return { status };
      throw new ApiError("NOT_FOUND", "UNKNOWN_SERVICE", "this server has no service of that name");
    },

    async *watch({ service }, { signal }) {
      let last: number | undefined;
      for (;;) {
        const status = statusOf(service);
        if (status !== last) yield { status };
        else if (signal.aborted) return;
        else await sleep(clock, WATCH_INTERVAL_MS, signal);
        last = status;
      }
    },
  };
}
