import { Lease, Resource } from "@paddock/api/leasing";
import { Budget, Node } from "@paddock/api/maintenance";
import { Namespace } from "@paddock/api/quota";
import { expect, test } from "vitest";
import { explainRef } from "./explain.ts";

const denied = async () => {
  throw Object.assign(new Error("ann may not"), { code: "PERMISSION_DENIED" });
};
const waitingFor = (ref) => async () => ({
  lease: Lease.create({ owner: "ann", queue: { blocker: { reason: "R", message: "waits", ref } } }),
});

test("an object that the user may not read ends its branch, and says so", async () => {
  const services = { leasing: { getLease: waitingFor("run/1") }, graph: { getRun: denied } };
  const { blockers } = await explainRef(services, "lease/1");
  expect(blockers).toMatchObject([
    { message: "waits", because: { ref: "run/1", summary: "is not yours to see: ann may not" } },
  ]);
});

test("a list that the user may not read hides nothing of its object", async () => {
  const quotas = [{ name: "q", hard: { gpu: "2" }, used: { gpu: "2" }, remaining: { gpu: "0" } }];
  const page = { namespaces: [Namespace.create({ name: "ml", quotas })], nextPageToken: "" };
  const quota = { listNamespaces: async () => page, listClaims: denied };
  expect(await explainRef({ quota }, "quota/ml/q")).toMatchObject({
    summary: "has 2 of 2 gpu in use",
    blockers: [{ reason: "PERMISSION_DENIED" }],
  });
});

test("a node is explained by the services that the user may ask", async () => {
  const resource = Resource.create({ type: "gpu", state: "free" });
  const services = {
    maintenance: { explainNode: denied },
    capacity: { getNode: async () => ({}) },
    leasing: { getResource: async () => ({ resource }) },
  };
  const { summary } = await explainRef(services, "node/a");
  expect(summary).toBe("is free as a gpu; you may not ask maintenance");
});

test.each([
  ["budget/b", "tier=gpu"],
  ["budget/b/east", "tier=gpu,zone=east"],
])("%s is held by the unavailable nodes of %s", async (ref, selector) => {
  const budgets = [Budget.create({ name: "b", selector: "tier=gpu", groupBy: "zone" })];
  const maintenance = {
    listBudgets: async () => ({ budgets, nextPageToken: "" }),
    listNodes: async (asked) => ({
      nodes: asked.selector === selector ? [Node.create({ name: "n1", cordoned: true })] : [],
      nextPageToken: "",
    }),
  };
  const { blockers } = await explainRef({ maintenance }, ref);
  expect(blockers).toMatchObject([{ message: "n1 is cordoned" }]);
});

test("rejects if the object itself may not be read", async () => {
  await expect(explainRef({ graph: { getRun: denied } }, "run/1")).rejects.toThrow("ann may not");
});
