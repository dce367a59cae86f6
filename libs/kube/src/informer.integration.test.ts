import { eventually, tcpProxy } from "@paddock/testing";
import { expect, test } from "vitest";
import { configMap, sharedCluster } from "../test/cluster.ts";
import { CONFIG_MAP, inBackground, open } from "../test/harness.ts";
import { stallingRelay } from "../test/relays.ts";
import { Informer, type InformerOptions, type KubeObject } from "./index.ts";

const shared = sharedCluster();

/** Fills a namespace, then follows it through `port`, keeping each ConfigMap's value. */
async function follow(
  names: string,
  options: InformerOptions<KubeObject, string> = {},
  port = shared.port,
) {
  const namespace = await shared.namespace();
  const put = (name: string, value: string, labels = {}) =>
    shared.apply(configMap(namespace, name, value, labels));
  const remove = (name: string) => shared.admin.delete({ ...CONFIG_MAP, namespace, name });
  for (const name of names) await put(name, "1");

  const client = await open({
    kubeconfig: shared.kubeconfig({ server: `https://127.0.0.1:${port}` }),
  });
  const changes: string[] = [];
  const errors: unknown[] = [];
  const informer = new Informer<KubeObject, string>(client, CONFIG_MAP, {
    namespace,
    trim: ({ data }) => (data as { value: string }).value,
    onChange: (change) => {
      const from = change.type === "updated" ? `${change.old}>` : "";
      changes.push(`${change.type} ${change.key.split("/")[1]} ${from}${change.object}`);
    },
    onError: (error) => errors.push(error),
    ...options,
  });
  expect([informer.synced, informer.problem]).toEqual([false, "ConfigMap: not listed yet"]);
  inBackground(informer);
  await informer.untilSynced();
  const sees = async (...expected: string[]) => {
    await eventually(() => expect(changes).toEqual(expected), { timeoutMs: 60_000 });
    changes.length = 0;
  };
  return { namespace, informer, put, remove, sees, errors };
}

test("lists in pages, then reports each change", async () => {
  const { namespace, informer, put, remove, sees, errors } = await follow("abc", { pageSize: 2 });
  expect([informer.synced, informer.problem, informer.size]).toEqual([true, undefined, 3]);
  await sees("added a 1", "added b 1", "added c 1");
  await put("a", "2");
  await remove("b");
  await put("d", "4");
  await sees("updated a 1>2", "deleted b 1", "added d 4");
  expect([informer.get(`${namespace}/a`), [...informer.values()], errors]).toEqual([
    "2",
    ["2", "1", "4"],
    [],
  ]);
});

test("an object that leaves the selection is deleted from it", async () => {
  const { put, sees } = await follow("a", {
    labelSelector: "on",
    fieldSelector: "metadata.name!=b",
  });
  await put("b", "1", { on: "" });
  await put("a", "1", { on: "" });
  await put("a", "1");
  await sees("added a 1", "deleted a 1");
});

test("keeps metadata alone if asked, and never managed fields by default", async () => {
  const { informer, put } = await follow("a", { metadataOnly: true, trim: undefined });
  await put("b", "1");
  await eventually(() => expect(informer.size).toBe(2));
  for (const object of informer.values()) {
    expect(object).toEqual({
      ...CONFIG_MAP,
      metadata: expect.objectContaining({ uid: expect.any(String) }),
    });
    expect(object).not.toHaveProperty("metadata.managedFields");
  }
});

test("an object that cannot be trimmed is reported, and hides no other", async () => {
  const trim = ({ data }: KubeObject) => String(BigInt((data as { value: string }).value));
  const { put, sees, errors } = await follow("a", { trim });
  await put("a", "bad");
  await put("b", "2");
  await sees("added a 1", "deleted a 1", "added b 2");
  expect(errors).toEqual([expect.any(SyntaxError)]);
});

test("resumes after a broken connection, missing no change", async () => {
  const proxy = await tcpProxy(shared.port);
  const { informer, put, sees } = await follow("", {}, proxy.port);
  proxy.cut();
  await eventually(() => expect(informer.problem).toContain("cannot reach the cluster"));
  await put("a", "1");
  await put("a", "2");
  proxy.heal();
  await sees("added a 1", "updated a 1>2");
  expect(informer.problem).toBeUndefined();
});

test("cuts a watch that has stalled", async () => {
  const relay = await stallingRelay(shared.port);
  const { put, sees, errors } = await follow("", { timeoutSeconds: 1 }, relay.port);
  await put("a", "1");
  await sees("added a 1");
  relay.stall();
  await put("a", "2");
  await sees("updated a 1>2");
  expect(errors).toContainEqual(expect.objectContaining({ reason: "DeadlineExceeded" }));
});

test("after a restart has lost its history, reports the difference", async () => {
  const proxy = await tcpProxy(shared.port);
  const { informer, put, remove, sees } = await follow("abcd", {}, proxy.port);
  await sees("added a 1", "added b 1", "added c 1", "added d 1");
  proxy.cut();
  await put("a", "2");
  await put("a", "3");
  await remove("b");
  await remove("c");
  await put("c", "5");
  await shared.cluster.restartApiServer();
  expect(informer.synced).toBe(true);
  proxy.heal();
  await sees("deleted b 1", "updated a 1>3", "deleted c 1", "added c 5");
  await put("e", "6");
  await sees("added e 6");
});
