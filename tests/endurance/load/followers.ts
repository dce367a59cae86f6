// Those who only look: watchers, consumers of events, the console's users, and callers who are refused.
import { once } from "node:events";
import { request } from "node:https";
import { setTimeout as delay } from "node:timers/promises";
import { connect, subscribe } from "@paddock/client";
import { cleanUp } from "@paddock/testing";
import { expect } from "vitest";
import type { Reading } from "../../../bench/endurance/samples.ts";
import { SERVICE_NAMES } from "../../support/fleet/index.ts";
import type { Scene } from "../scene.ts";
import { chore, refused } from "./chore.ts";

const LOOK_MS = 500;

/** A durable consumer of each service's events. Resolves with what reads their counts. */
export async function consumeEvents({ fleet: { natsAccess } }: Scene): Promise<() => Reading[]> {
  const counts = new Map(SERVICE_NAMES.map((service) => [service, 0]));
  for (const service of SERVICE_NAMES) {
    const count = () => void counts.set(service, counts.get(service)! + 1);
    const subscription = await subscribe(service, { ...natsAccess, durable: "endurance" }, count);
    cleanUp(() => subscription.close());
  }
  return () => Array.from(counts, ([of, value]) => ({ of, measure: "events", value }));
}

export const watcher = chore("watch", async ({ pick, fleet }) => {
  const signal = AbortSignal.timeout(LOOK_MS);
  try {
    for await (const _ of fleet.paddock[pick(SERVICE_NAMES)].watch({}, { signal }));
  } catch (error) {
    if (!signal.aborted) throw error;
  }
});

export const subscriber = chore("subscription", async ({ pick, fleet }) => {
  const subscription = await subscribe(pick(SERVICE_NAMES), fleet.natsAccess, () => {});
  await delay(LOOK_MS);
  await subscription.close();
});

const PAGES = [
  "leasing.listLeases",
  "maintenance.listNodes",
  "capacity.listPools",
  "graph.listRuns",
  "quota.listNamespaces",
];

/** Opens the live stream, reads a page's data, and closes the tab. */
export const consoleUser = (scene: Scene) =>
  chore("console", async ({ pick, fleet: { release } }) => {
    const api = `${scene.consoleUrl}/api`;
    const authorization = `Bearer ${scene.viewerToken}`;
    const post = { method: "POST", headers: { authorization, "content-type": "application/json" } };
    const live = request(`${api}/live`, { ...post, ca: release.tls.ca, agent: false }).end("{}");
    try {
      const [response] = await once(live, "response");
      expect(response.resume().statusCode).toBe(200);
      const { text } = await release.request(`${api}/rpc/${pick(PAGES)}`, { ...post, body: "{}" });
      expect(JSON.parse(text)).toHaveProperty("result");
      await delay(LOOK_MS);
    } finally {
      live.destroy();
    }
  });

/** For each service, a call with a name that it does not know, and one that needs a role. */
const CALLS = [
  (to, id) => [() => to.leasing.getLease({ id }), () => to.leasing.deleteResource({ name: id })],
  (to, id) => [() => to.maintenance.getRequest({ id }), () => to.maintenance.cancelRequest({ id })],
  (to, name) => [() => to.capacity.getPool({ name }), () => to.capacity.deletePool({ name })],
  (to, name) => [() => to.graph.getSet({ name }), () => to.graph.deleteSet({ name })],
  (to, name) => [
    () => to.quota.getUsage({ namespace: name }),
    () => to.quota.deleteQuota({ namespace: name, name }),
  ],
];

/** Each turn makes new connections: as a viewer who asks too much, and with a token that is none. */
export const stranger = (scene: Scene) =>
  chore("refusal", async ({ name, pick, fleet }) => {
    const [viewer, nobody] = [scene.viewerToken, name].map((token) =>
      connect({ env: { ...fleet.env, PADDOCK_TOKEN: token } }),
    );
    try {
      const [read, write] = pick(CALLS)(viewer, name);
      await refused(read(), "NOT_FOUND");
      await refused(write(), "PERMISSION_DENIED");
      await refused(pick(CALLS)(nobody, name)[0](), "UNAUTHENTICATED");
    } finally {
      await Promise.all([viewer.close(), nobody.close()]);
    }
  });
