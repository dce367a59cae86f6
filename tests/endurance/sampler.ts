// Reads every level that could grow: of the processes, the stores, NATS and the cluster.
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Measure, Reading } from "../../bench/endurance/samples.ts";
import { until } from "../support/fleet/index.ts";
import type { ServiceProcess } from "../support/fleet/service.ts";
import type { Scene } from "./scene.ts";
import { storeReader } from "./stores.ts";

/** Linux gives processes' times in these, whatever its own tick. */
const TICKS_PER_SECOND = 100;

export function startSampler(scene: Scene): () => Promise<Reading[]> {
  const readStores = storeReader(scene);
  return async () => {
    const readings: Reading[] = [];
    for (const [name, each] of scene.processes) {
      // First, since a collection may give memory back.
      readings.push(...readingsOf(name, kernelsView(each)));
      if (name !== "nats") readings.push(...readingsOf(name, await ownView(scene, name, each)));
    }
    return [
      ...readings,
      ...(await readStores()),
      ...(await readStreams(scene)),
      ...(await countObjects(scene)),
    ];
  };
}

type Values = Partial<Record<Measure, number>>;

function readingsOf(of: string, values: Values): Reading[] {
  return Object.entries(values).map(([measure, value]) => {
    if (!Number.isFinite(value)) throw new Error(`cannot read the ${measure} of ${of}`);
    return { of, measure: measure as Measure, value };
  });
}

function kernelsView({ pid, log }: ServiceProcess): Values {
  const read = (file: string) => readFileSync(`/proc/${pid()}/${file}`, "utf8");
  const [user, system] = read("stat").split(") ")[1].split(" ").slice(11).map(Number);
  return {
    resident: 1024 * Number(/^VmRSS:\s*(\d+)/m.exec(read("status"))?.[1]),
    descriptors: readdirSync(`/proc/${pid()}/fd`).length,
    CPU: (user + system) / TICKS_PER_SECOND,
    log: Buffer.byteLength(log()),
  };
}

async function ownView(
  scene: Scene,
  name: string,
  { pid, dir, adminUrl }: ServiceProcess,
): Promise<Values> {
  const headers = { authorization: `Bearer ${scene.viewerToken}` };
  const url = `${adminUrl}/metrics`;
  const { status, text } = await scene.fleet.release.request(url, { headers });
  if (status !== 200) throw new Error(`${name} refused a scrape: ${text}`);
  // A histogram's buckets come and go together.
  const series = text.split("\n").filter((line) => /^\w/.test(line) && !/^\w+_bucket\{/.test(line));
  const calls = series.filter((line) => line.startsWith("rpc_server_call_duration_seconds_count"));

  const answer = join(dir, "live-heap");
  rmSync(answer, { force: true });
  process.kill(pid(), "SIGUSR2");
  return {
    "live heap": Number(await until(() => readFileSync(answer, "utf8"))),
    series: series.length,
    calls: calls.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0),
  };
}

async function readStreams({ fleet }: Scene): Promise<Reading[]> {
  const { text } = await fleet.release.request(`${fleet.nats.adminUrl}/jsz?streams=true`);
  const files = readdirSync(fleet.nats.dir, { recursive: true, encoding: "utf8" });
  return JSON.parse(text).account_details[0].stream_detail.flatMap(({ name, state }) => {
    const fileBytes = files
      .filter((file) => file.includes(`/${name}/`))
      .map((file) => statSync(join(fleet.nats.dir, file), { throwIfNoEntry: false })?.size ?? 0)
      .reduce((sum, bytes) => sum + bytes, 0);
    const service = name.replace("PADDOCK_", "").toLowerCase();
    return [
      ...readingsOf(service, { stream: state.bytes, "stream's slack": fileBytes - state.bytes }),
      ...readingsOf(`${service} stream`, { rows: state.messages, table: state.bytes }),
      ...readingsOf(`${service} stream's consumers`, { objects: state.consumer_count }),
    ];
  });
}

/** Those that the load or the services make. The API server itself drops Events after an hour. */
const KINDS = {
  v1: ["Namespace", "Node", "Pod", "ConfigMap", "Secret", "ResourceQuota"],
  "coordination.k8s.io/v1": ["Lease"],
  "hnc.x-k8s.io/v1alpha2": [
    "HierarchicalResourceQuota",
    "HierarchyConfiguration",
    "SubnamespaceAnchor",
  ],
  "cluster.x-k8s.io/v1beta2": ["MachineDeployment"],
};

function countObjects({ fleet }: Scene): Promise<Reading[]> {
  return Promise.all(
    Object.entries(KINDS).flatMap(([apiVersion, kinds]) =>
      kinds.map(async (kind): Promise<Reading> => {
        const { items } = await fleet.kube.list({ apiVersion, kind });
        return { of: kind, measure: "objects", value: items.length };
      }),
    ),
  );
}
