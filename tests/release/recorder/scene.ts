import { randomUUID } from "node:crypto";
import { type KubeClient, type KubeObject, refOf } from "@paddock/kube";
import { eventually } from "@paddock/testing";
import { expect } from "vitest";
import { ask, type Exchange } from "../stores/answers.ts";
import { PATIENTLY, type Served } from "../stores/serve.ts";

export const hours = (count: number) => ({ seconds: count * 3600 });

/** What each service's part of the recording works with. */
export interface Scene extends Served {
  readonly kube: KubeClient;
  /** Calls with a request id, each with its first answer. */
  readonly replays: Exchange[];
}

/** Makes a call that the test will repeat. Nothing may change what it made afterwards. */
export async function replayable(scene: Scene, service: string, method: string, request: object) {
  const question = { service, method, request: { ...request, requestId: randomUUID() } };
  const answer = await ask(scene.paddock, question);
  scene.replays.push({ ...question, answer });
  return answer;
}

export const until = (read: () => Promise<unknown>, expected: object) =>
  eventually(async () => expect(await read()).toMatchObject(expected), PATIENTLY);

export const create = (kube: KubeClient, object: KubeObject) => kube.create(refOf(object), object);

export const configMap = (name: string, data: object, annotations?: object) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, annotations },
  data,
});

/** Not ready until its data says `ready: yes`. */
export const unready = (name: string) =>
  configMap(name, { note: "waits" }, { "paddock.dev/ready-when": 'self.data.ready == "yes"' });

export const manifests = (...objects: object[]) =>
  objects.map((object, at) => ({
    json: JSON.stringify(object),
    source: { file: "objects.yaml", line: at + 1 },
  }));

export const pod = (namespace: string, name: string, cpu: string, spec?: object) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { namespace, name },
  spec: {
    containers: [{ name: "main", image: "pause", resources: { requests: { cpu } } }],
    ...spec,
  },
});

/** The nodes, their pools' targets and the root namespace. */
export async function furnish(kube: KubeClient): Promise<void> {
  for (const [pool, size] of Object.entries({ cpu: 8, gpu: 2 })) {
    const labels = { "karpenter.sh/nodepool": pool };
    for (let number = 1; number <= size; number++) {
      const zone = { "topology.kubernetes.io/zone": number % 2 ? "east" : "west" };
      const metadata = { name: `${pool}-${number}`, labels: { ...labels, ...zone } };
      await create(kube, { apiVersion: "v1", kind: "Node", metadata });
    }
    const template = { metadata: { labels }, spec: pod("", "", "1").spec };
    await create(kube, {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { namespace: "default", name: pool },
      // Only its size matters, so it makes no pods.
      spec: { paused: true, replicas: size, selector: { matchLabels: labels }, template },
    });
  }
  await create(kube, { apiVersion: "v1", kind: "Namespace", metadata: { name: "org" } });
  await eventually(async () => {
    const { items } = await kube.list({ apiVersion: "v1", kind: "Node" });
    expect(items.flatMap(({ spec }) => spec.taints ?? [])).toEqual([]);
  }, PATIENTLY);
}
