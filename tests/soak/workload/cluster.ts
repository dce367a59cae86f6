import { setTimeout as delay } from "node:timers/promises";
import { refOf } from "@paddock/kube";
import fc from "fast-check";
import { POOL_LABEL } from "../../support/fleet/index.ts";
import { between } from "../chance.ts";
import { POOL_SIZE, POOLS } from "../limits.ts";
import { despiteOutage } from "../observer.ts";
import { type Actor, refusal } from "./actor.ts";

/** Asks for more pods than the quotas allow. Two fill a node, so a drain may need a new one. */
export const deployer: Actor<{ namespace: string; replicas: number; restMs: number }> = {
  name: "deploy",
  copies: 1,
  plans: fc.record({
    namespace: fc.constantFrom("vision", "speech"),
    replicas: between(0, 6),
    restMs: between(500, 2000),
  }),

  async perform({ namespace, replicas, restMs }, _, { fleet, signal }) {
    const labels = { app: "web" };
    const containers = [{ name: "main", image: "none", resources: { requests: { cpu: "3" } } }];
    const spec = { nodeSelector: { [POOL_LABEL]: "cpu" }, containers };
    const web = {
      apiVersion: "apps/v1",
      kind: "ReplicaSet",
      metadata: { name: "web", namespace },
      spec: {
        replicas,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec },
      },
    };
    await despiteOutage(() => fleet.kube.apply(refOf(web), web), signal);
    await delay(restMs);
    return "scaled";
  },
};

export const resizer: Actor<{ name: string; size: number; restMs: number }> = {
  name: "resize",
  copies: 1,
  plans: fc.record({
    name: fc.constantFrom(...POOLS),
    size: between(POOL_SIZE.minSize, POOL_SIZE.maxSize),
    restMs: between(500, 2000),
  }),

  async perform({ name, size, restMs }, _, { fleet }) {
    const outcome = await fleet.paddock.capacity.resizePool({ name, size }).then(
      () => "resized",
      (error: unknown) => refusal(error, "NOT_ENOUGH_IDLE_NODES", "CANNOT_SHRINK", "ETAG_MISMATCH"),
    );
    await delay(restMs);
    return outcome;
  },
};
