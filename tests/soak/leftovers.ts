import type { Blocker } from "@paddock/client";
import { listAt, textAt } from "@paddock/kube/json";
import type { Fleet } from "../support/fleet/index.ts";
import { NODE, nodeState } from "./observer.ts";
import { NOTE } from "./registers.ts";

const CONFIG_MAPS = { apiVersion: "v1", kind: "ConfigMap" };

/** A line for each thing that is held or waits. A fleet at rest has none. */
export async function leftovers({ paddock, kube }: Fleet): Promise<string[]> {
  const { leasing, maintenance, capacity, quota, graph } = paddock;
  const things: string[] = [];
  const add = (thing: string, ...blockers: (Blocker | undefined)[]) =>
    things.push([thing, ...blockers.flatMap((blocker) => blocker?.message ?? [])].join(": "));

  for (const { id, owner, phase, queue } of (await leasing.listLeases()).leases) {
    add(`lease ${id} of ${owner}, ${phase}`, queue?.blocker);
  }
  const { resources } = await leasing.listResources();
  for (const { name, state } of resources) if (state !== "free") add(`resource ${name}, ${state}`);
  // One that was set up for a waiter who gave up stays as a spare, with what its bundle made.
  const ofSpare = (made: string) =>
    resources.some(({ name, type }) => type === "scratch" && made.endsWith(name));

  for (const [service, client] of Object.entries({ leasing, capacity, quota })) {
    const { claims } = await client.listClaims();
    for (const claim of claims) {
      if (claim.name !== NOTE) add(`claim in ${service}: ${JSON.stringify(claim)}`);
    }
  }
  for (const { id, state } of (await maintenance.listRequests({ unfinished: true })).requests) {
    add(`request ${id}, ${state}`);
  }
  for (const { name, slot, blockers } of (await maintenance.listNodes({ omitIdle: true })).nodes) {
    add(slot ? `slot of ${name}` : `wish for a slot for ${name}`, ...blockers);
  }
  for (const { name } of (await graph.listSets()).sets) if (!ofSpare(name)) add(`set ${name}`);

  for (const node of (await kube.list(NODE)).items) {
    const { name } = node.metadata;
    if (nodeState(node) === "out") add(`cordon on ${name}`);
    for (const taint of listAt(node, "spec", "taints")) {
      add(`taint ${textAt(taint, "key")} on ${name}`);
    }
  }
  for (const { metadata } of (await kube.list(CONFIG_MAPS, { labelSelector: "soak=note" })).items) {
    if (!ofSpare(metadata.name)) add(`a bundle's ConfigMap ${metadata.name}`);
  }
  return things;
}
