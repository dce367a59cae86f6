import { expect, test } from "vitest";
import { configure, forestOf, namespace } from "../domain/hierarchy/testing.ts";
import { World } from "../testing/world.ts";
import { isBehindLedger } from "./takeover.ts";

/** Namespaces with their parents, and the limit on pods in `org`. */
const NOW = { parents: { org: "", a: "org" }, pods: 1 };

function viewOf({ parents, pods }) {
  const forest = forestOf("kube-system");
  for (const [name, parent] of Object.entries(parents)) {
    forest.setNamespace(name, namespace(name, { uid: name }));
    configure(forest, name, { parent });
  }
  const quota = { metadata: { namespace: "org", name: "q" }, spec: { hard: { pods } } };
  return { forest, quotas: new Map(pods ? [["org/q", quota]] : []) };
}

async function takeOver(seen, live) {
  const { ledger } = new World(NOW.parents).limit("org/q", { pods: NOW.pods });
  const { forest, quotas } = viewOf(live);
  let reads = 0;
  const find = async ({ kind, namespace, name }) => {
    reads++;
    if (kind === "Namespace") return forest.namespace(name);
    return name === "q" ? quotas.get("org/q") : forest.configuration(namespace);
  };
  const store = { auditsAll: false, read: async (look) => look(ledger) };
  const parts = { cluster: { find }, view: viewOf(seen), store };
  return { behind: await isBehindLedger(parts, new AbortController().signal), reads };
}

test.each([
  ["no quota", { ...NOW, pods: undefined }],
  ["a higher limit", { ...NOW, pods: 9 }],
  ["a child as a root", { ...NOW, parents: { org: "", a: "" } }],
  ["no child", { ...NOW, parents: { org: "" } }],
])("a new leader that sees %s is believed only if the cluster agrees", async (_, seen) => {
  expect((await takeOver(seen, NOW)).behind).toBe(true);
  expect((await takeOver(seen, seen)).behind).toBe(false);
});

test("a new leader that agrees with the ledger asks nothing", async () => {
  expect(await takeOver(NOW, NOW)).toEqual({ behind: false, reads: 0 });
});
