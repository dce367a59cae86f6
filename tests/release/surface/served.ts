// What only running services can tell.
import { serveEveryMetric } from "../../monitoring/every-metric.ts";
import type { Surface } from "./surface.ts";

const NO_ROUTE = [404, 405];

/** Each is asked for, so that one which has gone is missed. The console's own are private. */
const ROUTES = {
  admin: ["GET /healthz", "GET /readyz", "GET /metrics"],
  boskos: [
    "POST /acquire",
    "POST /acquirebystate",
    "POST /release",
    "POST /update",
    "POST /reset",
    "GET /metric",
  ],
  status: ["GET /api/v1/info", "GET /static"],
};

export async function addServed(surface: Surface): Promise<void> {
  const { addresses, portBase } = await serveEveryMetric();
  for (const [listener, address] of Object.entries(addresses)) {
    const offset = Number(/\d+$/.exec(address)![0]) - portBase;
    surface.add(`listener ${listener}`, `is at the port base + ${offset}`);
  }
  for (const [listener, routes] of Object.entries(ROUTES)) {
    for (const route of routes) {
      const [method, path] = route.split(" ");
      const { status } = await fetch(`${addresses[listener]}${path}`, { method });
      if (!NO_ROUTE.includes(status)) surface.add(`route ${listener} ${route}`);
    }
  }
  const page = await (await fetch(`${addresses.admin}/metrics`)).text();
  for (const [, name, kind] of page.matchAll(/^# TYPE (\S+) (\w+)/gm)) {
    surface.add(`metric ${name}`, `is a ${kind}`);
  }
}
