import { durationFromMs } from "@paddock/api/common";
import * as api from "@paddock/api/graph";
import { connect, type KubeClient } from "@paddock/kube";
import { cleanUp, eventually, type TestCluster } from "@paddock/testing";
import { grpcClient, type InProcessOptions, startInProcess } from "@paddock/testing/services";
import { graph } from "../index.ts";
import { manifests, namespace as namespaceObject, type TestObject } from "./objects.ts";

type Options = Partial<Omit<api.RunOptions, "timeout">> & { timeoutMs?: number };

export async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const collected: T[] = [];
  for await (const item of items) collected.push(item);
  return collected;
}

/** A vertex's state and its outcome or failure, in a few words. */
function summary({ state, outcome, failure, blocker }: api.Vertex): string {
  const detail = failure?.reason ?? blocker?.reason ?? outcome.replace("OUTCOME_", "");
  const short = state.replace("VERTEX_STATE_", "");
  return short === "SUCCEEDED" ? detail : `${short} ${detail}`.replace(" UNSPECIFIED", "");
}

/** Calls to a graph service, all for one set, by default in the namespace of the same name. */
export function graphClient(
  address: string,
  name: string,
  { token, namespace = name }: { token?: string; namespace?: string } = {},
) {
  const client = grpcClient(api.GraphServiceDefinition, address, token);

  const optionsOf = ({ timeoutMs = 60_000, ...rest }: Options = {}) => ({
    ...rest,
    timeout: durationFromMs(timeoutMs),
  });
  const applyRequest = (objects: readonly unknown[], options?: Options) => ({
    name,
    namespace,
    manifests: manifests(objects),
    allowEmpty: true,
    options: optionsOf(options),
  });
  const graphRequest = (
    vertices: readonly Partial<api.GraphVertex>[],
    options?: Options,
    root = "",
  ) => ({
    name,
    namespace,
    graph: { vertices: [...vertices], root },
    options: optionsOf(options),
  });

  const view = (vertices: api.Vertex[]) => {
    const key = ({ id, object }: api.Vertex) => (id.includes("/") ? (object?.name ?? id) : id);
    return {
      vertices: Object.fromEntries(vertices.map((each) => [key(each), each])),
      results: Object.fromEntries(vertices.map((each) => [key(each), summary(each)])),
    };
  };
  const follow = (run: api.Run | undefined) => {
    const id = run?.id ?? "";
    const now = async () =>
      view((await client.listVertices({ runId: id, pageSize: 1000 })).vertices);
    return {
      id,
      now,
      /** Waits until the named vertices are as given. */
      reaches: (wanted: Record<string, string>) =>
        eventually(
          async () => {
            const found = await now();
            if (Object.entries(wanted).every(([key, value]) => found.results[key] === value))
              return found;
            throw new Error(`the vertices are ${JSON.stringify(found.results)}`);
          },
          { timeoutMs: 45_000 },
        ),
      async ended() {
        const messages = await all(client.watchRun({ id }));
        const latest = new Map(messages.flatMap((m) => m.vertices).map((v) => [v.index, v]));
        return { run: messages.at(-1)?.run, ...view([...latest.values()]) };
      },
    };
  };

  const start = {
    apply: async (objects: readonly unknown[], options?: Options) =>
      follow((await client.applySet(applyRequest(objects, options))).run),
    delete: async (options?: Options) =>
      follow((await client.deleteSet({ name, options: optionsOf(options) })).run),
    execute: async (...args: Parameters<typeof graphRequest>) =>
      follow((await client.executeGraph(graphRequest(...args))).run),
  };
  const plan = async (request: Parameters<typeof client.plan>[0]) =>
    (await all(client.plan(request))).flatMap(({ changes }) => changes);
  return {
    name,
    client,
    applyRequest,
    graphRequest,
    follow,
    start,
    plan,
    apply: async (...args: Parameters<typeof start.apply>) => (await start.apply(...args)).ended(),
    delete: async (options?: Options) => (await start.delete(options)).ended(),
    execute: async (...args: Parameters<typeof graphRequest>) =>
      (await start.execute(...args)).ended(),
    planApply: (...args: Parameters<typeof applyRequest>) =>
      plan({ applySet: applyRequest(...args) }),
    inventory: async () =>
      (await client.listSetObjects({ name, pageSize: 1000 })).objects.map(
        ({ object }) => object?.name,
      ),
  };
}

let namespaces = 0;

/** A new namespace, and the admin's hand in it. */
export async function workspace(cluster: TestCluster, name = `test-${++namespaces}`) {
  const kube: KubeClient = await connect({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => kube.close());
  const ref = ({ apiVersion, kind, metadata }: TestObject) => {
    return { apiVersion, kind, name: metadata.name, namespace: name };
  };
  const asOther = { fieldManager: "someone" };
  const create = (object: TestObject) => kube.create(ref(object), object, asOther);
  await create(namespaceObject(name));
  return {
    name,
    kube,
    create,
    find: (object: TestObject) => kube.find(ref(object)),
    remove: (object: TestObject) => kube.delete(ref(object)),
    patch: (object: TestObject, patch: object, subresource?: string) =>
      kube.patch(ref(object), patch, { ...asOther, subresource }),
  };
}

/** The service, in this process, until the test ends. */
export function startGraph(
  { kubeconfigPath: kubeconfig }: Pick<TestCluster, "kubeconfigPath">,
  { flags, ...rest }: InProcessOptions = {},
) {
  return startInProcess([graph], { ...rest, flags: { kubeconfig, ...flags } });
}

/** A service, a client and a namespace for one test. */
export async function setUp(cluster: TestCluster, options?: InProcessOptions) {
  const [service, space] = await Promise.all([startGraph(cluster, options), workspace(cluster)]);
  return { service, ...space, ...graphClient(service.address, space.name) };
}

/** How many requests of a verb, dry runs aside, the API server has answered for some resources. */
export async function requestCount(cluster: TestCluster, verb: string, resource = "[a-z]+") {
  const line = new RegExp(
    `^apiserver_request_total{.*dry_run="",.*resource="${resource}",.*verb="${verb}".*} (\\d+)$`,
    "gm",
  );
  const metrics = await cluster.kubectl(["get", "--raw", "/metrics"]);
  return [...metrics.matchAll(line)].reduce((sum, [, count]) => sum + Number(count), 0);
}
