import { X509Certificate } from "node:crypto";
import type { Meter } from "@opentelemetry/api";
import type { Door } from "./door.ts";
import type { Gatekeeper } from "./gatekeeper.ts";
import type { ServingPair, TlsFiles } from "./tls-files.ts";

export interface Measured {
  readonly doors: ReadonlyMap<string, Door>;
  readonly keeper: Gatekeeper;
  readonly tls: TlsFiles;
  /** Of the listeners that have their own. */
  readonly ownPairs: ReadonlyMap<string, ServingPair>;
}

type Observe = (value: number, labels: Record<string, string>) => void;

export function reportAccess(meter: Meter, { doors, keeper, tls, ownPairs }: Measured): void {
  const counter = (name: string, description: string, read: (observe: Observe) => void) =>
    meter
      .createObservableCounter(name, { description })
      .addCallback((result) => read((value, labels) => result.observe(value, labels)));
  const gauge = (name: string, description: string, read: (observe: Observe) => void) =>
    meter
      .createObservableGauge(name, { description })
      .addCallback((result) => read((value, labels) => result.observe(value, labels)));
  const byDoor = (label: string, read: (door: Door) => Iterable<[string, number]>) => {
    return (observe: Observe) => {
      for (const [listener, door] of doors) {
        for (const [key, value] of read(door)) observe(value, { listener, [label]: key });
      }
    };
  };

  counter(
    "paddock_calls_shed_total",
    "Calls turned away by overload.",
    byDoor("limit", ({ shed }) => shed),
  );
  counter(
    "paddock_calls_refused_total",
    "Calls turned away by access control.",
    byDoor("reason", ({ refused }) => refused),
  );
  gauge(
    "paddock_load",
    "Calls, streams and request bytes in flight, essential calls aside.",
    byDoor("limit", ({ ordinary }) => Object.entries(ordinary.held)),
  );
  gauge(
    "paddock_load_limit",
    "The load beyond which calls are shed.",
    byDoor("limit", ({ ordinary }) => Object.entries({ ...ordinary.limits })),
  );
  gauge(
    "paddock_tls_certificate_expiry_timestamp_seconds",
    "When a certificate ends, as Unix time. Of the client authorities, the last to end.",
    (observe) => {
      for (const [certificate, pair] of [["serving", tls.pair] as const, ...ownPairs]) {
        if (pair) observe(expirySeconds(new X509Certificate(pair.cert)), { certificate });
      }
      if (tls.authorities.length === 0) return;
      observe(Math.max(...tls.authorities.map(expirySeconds)), { certificate: "client_ca" });
    },
  );
  gauge(
    "paddock_credentials_reload_failing",
    "1 while a file is bad, and its last good content is in use.",
    (observe) => {
      observe(Number(tls.failing), { file: "tls" });
      observe(Number(keeper.authority?.failing ?? false), { file: "tokens" });
    },
  );
}

function expirySeconds({ validTo }: X509Certificate): number {
  return Date.parse(validTo) / 1000;
}
