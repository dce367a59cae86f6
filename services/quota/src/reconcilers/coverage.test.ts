import { systemClock } from "@paddock/runtime";
import { cleanUp, eventually } from "@paddock/testing";
import { expect, test } from "vitest";
import { LIMITED_LABEL } from "../domain/hierarchy/names.ts";
import { forestOf, namespace } from "../domain/hierarchy/testing.ts";
import { World } from "../testing/world.ts";
import { FreeParents } from "./free-parents.ts";
import { reconcileMarks } from "./marks.ts";
import { RightOfWay } from "./right-of-way.ts";

function workshop(cluster) {
  const world = new World({ org: "", a: "org", free: "" });
  const term = new AbortController();
  cleanUp(() => term.abort());
  const listeners = new Set();
  const shop = {
    cluster: { clock: systemClock, ...cluster },
    view: { forest: forestOf("org a<org free lost<gone"), hasQuotaIn: () => false, during() {} },
    store: {
      ledger: world.ledger,
      read: async (look) => look(world.ledger),
      onLimitsChange: (listener) => (listeners.add(listener), () => listeners.delete(listener)),
    },
    way: new RightOfWay(systemClock),
    log: { warn() {} },
    signal: term.signal,
  };
  const limitOrg = () => {
    world.limit("org/q", { pods: 1 });
    for (const listener of listeners) for (const name of ["org", "a"]) listener(name);
  };
  return { shop, limitOrg };
}

test("a namespace that is always newer than our view of it is still put under its quota", async () => {
  const labelled = [];
  const { shop, limitOrg } = workshop({
    async patch({ name }, { metadata }) {
      if (metadata.resourceVersion) throw new Error("the object has been modified");
      if (metadata.labels[LIMITED_LABEL]) labelled.push(name);
    },
  });
  shop.view.forest.setNamespace("a", namespace("a", { resourceVersion: "1" }));
  limitOrg();
  void reconcileMarks(shop);
  await eventually(() => expect(labelled).toContain("a"));
});

test("a tree that comes under a quota counts as listed free until the cluster has the new list", async () => {
  const writes = [];
  const { shop, limitOrg } = workshop({
    find: async () => ({ metadata: {}, webhooks: [{ name: "namespaces.hnc.x-k8s.io" }] }),
    patch: (_, { webhooks }) =>
      new Promise((finish) => writes.push({ finish, ...webhooks[0].matchConditions[0] })),
  });
  const parents = new FreeParents(shop);
  void parents.run();
  await eventually(() => expect(writes[0].expression).toContain('in ["org","a","free"]'));
  writes[0].finish();

  limitOrg();
  await eventually(() => expect(writes[1].expression).toContain('in ["free"]'));
  expect(parents.mayList("a")).toBe(true);
  writes[1].finish();
  await eventually(() => expect(parents.mayList("a")).toBe(false));
});
