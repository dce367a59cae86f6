// The fleet that the tests of leasing's links share. Each scenario has types of its own.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { AcquireOptions, LeaseRequest } from "@paddock/client";
import { otlpReceiver } from "@paddock/testing";
import { load } from "js-yaml";
import { expect } from "vitest";
import { startFleet, until } from "../../support/fleet/index.ts";

const EXAMPLE = fileURLToPath(new URL("../../../examples/throwaway-namespace", import.meta.url));
const OWNER = "paddock-leasing";

/** One for each test of a fault. No name is the start of another. */
export const CLOUDS = Array.from({ length: 8 }, (_, at) => `cloud${at}`);

/** Makes a ConfigMap in `default`, labelled with the resource's `kind`. */
const note = (account = "default/note-taker") => ({
  manifests: fileURLToPath(new URL("bundle", import.meta.url)),
  "service-account": account,
  namespace: "default",
  attempts: 1,
});
const onPool = (pool: string, rest = {}) => ({ type: `${pool}-node`, paddock: { pool, ...rest } });
const noted = (kind: string, setup = note()) => ({
  type: kind,
  "max-count": 1,
  paddock: { labels: { kind }, setup },
});

function resources() {
  const [example] = load(readFileSync(join(EXAMPLE, "leasing.yaml"), "utf8")).resources;
  const { setup } = example.paddock;
  setup.manifests = join(EXAMPLE, setup.manifests);
  return [
    example,
    ...["own", "mixed", "http", "elastic", "steady", ...CLOUDS].map((pool) => onPool(pool)),
    onPool("traced", { labels: { kind: "traced" }, setup: note() }),
    { type: "rig", names: ["rig-1", "rig-2", "rig-3"] },
    { type: "board", names: ["board-1", "board-2"], paddock: { namespaces: { "pull-*": "ci" } } },
    { type: "seat", names: ["seat-1", "seat-2"] },
    { type: "desk", names: ["desk-1"], paddock: { labels: { kind: "desk" }, clean: note() } },
    noted("scratch"),
    noted("forbidden", note("default/nobody")),
  ];
}

export async function startScene() {
  const receiver = await otlpReceiver();
  const fleet = await startFleet(
    { leasing: { config: { resources: resources() } }, capacity: {}, quota: {}, graph: {} },
    { env: { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url, OTEL_BSP_SCHEDULE_DELAY: "200" } },
  );
  const { cluster, paddock, kube } = fleet;
  const create = (words: string) => cluster.kubectl(["create", ...words.split(" ")]);
  await Promise.all([
    cluster.kubectl(["apply", "-f", join(EXAMPLE, "rbac.yaml")]),
    create("role note-taker --resource=configmaps --verb=*"),
    create("rolebinding note-taker --role=note-taker --serviceaccount=default:note-taker"),
  ]);

  /** A request under way, and what it has been told. */
  function ask(request: LeaseRequest, options: AcquireOptions = {}) {
    const withdrawal = new AbortController();
    let blocker;
    const granted = paddock.leasing.acquire(request, {
      ...options,
      signal: withdrawal.signal,
      onQueue: (queue) => (blocker = queue.blocker),
    });
    granted.catch((error: unknown) => (blocker = { failed: String(error) }));
    const settled = Promise.allSettled([granted]);
    return {
      granted,
      waitsFor: (expected: object) => until(() => expect(blocker).toMatchObject(expected)),
      withdraw: () => (withdrawal.abort(), settled),
    };
  }

  return {
    ...fleet,
    receiver,
    ask,
    /** Waits until a pool's type has this many resources that could be granted. */
    untilFree: (type: string, free: number) =>
      until(async () => {
        const { status } = await paddock.leasing.getTypeStatus({ type });
        expect((status.states.free ?? 0) - status.unavailable).toBe(free);
      }),
    boskos: async (path: string) => {
      const url = `http://127.0.0.1:${fleet.network.follow("boskos", 80)}/${path}`;
      const reply = await fetch(url, { method: "POST" });
      return { status: reply.status, text: await reply.text() };
    },
    /** The ids of the leases that a namespace is charged for. */
    async charges(namespace: string): Promise<string[]> {
      const { claims } = await paddock.quota.listClaims({ owner: OWNER });
      return claims.filter((claim) => claim.namespace === namespace).map(({ name }) => name);
    },
    /** What each of leasing's pins and demands in a pool is for. */
    async claimsIn(pool: string): Promise<string[]> {
      const { claims } = await paddock.capacity.listClaims({ owner: OWNER, pool });
      return claims.map(({ pin, demand }) => (pin ? `pin ${pin.ref}` : `demand ${demand.count}`));
    },
    /** The names of the ConfigMaps that steps have made for one kind of resource. */
    async notes(kind: string): Promise<string[]> {
      const type = { apiVersion: "v1", kind: "ConfigMap", namespace: "default" };
      const { items } = await kube.list(type, { labelSelector: `note=${kind}` });
      return items.map(({ metadata }) => metadata.name);
    },
  };
}
