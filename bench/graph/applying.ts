import { isDeepStrictEqual } from "node:util";
import { timed } from "../shared/statistics.ts";
import { ApiClient } from "../shared/api-client.ts";
import { type Arena, type ContenderName, CONTENDERS } from "./contenders.ts";
import { pathOf, type ConfigMap, type Workload, writeManifests } from "./workload.ts";

export interface Turn {
  readonly firstMs: number;
  readonly unchangedMs: number;
  /** With one object edited. NaN for the others, which send every object whatever has changed. */
  readonly editedMs: number;
}

type Stored = ConfigMap & { readonly metadata: { readonly resourceVersion: string } };

/** One contender's applies of a workload that is new to the cluster. Each is checked, untimed. */
export async function takeTurn(
  arena: Arena,
  contender: ContenderName,
  workload: Workload,
): Promise<Turn> {
  const file = await writeManifests(arena.folder, workload);
  const client = new ApiClient(arena.cluster);
  let versions = new Map<string, string>();
  const apply = async (expectedWrites: number): Promise<number> => {
    const tookMs = await timed(() => CONTENDERS[contender](arena, workload, file));
    const before = versions;
    versions = await storedVersions(client, workload);
    const writes = [...versions].filter(([path, version]) => before.get(path) !== version).length;
    if (writes !== expectedWrites) {
      throw new Error(`${contender} changed ${writes} objects, and not ${expectedWrites}`);
    }
    return tookMs;
  };
  try {
    const firstMs = await apply(workload.configMaps.length);
    const unchangedMs = await apply(0);
    if (contender !== "paddock") return { firstMs, unchangedMs, editedMs: NaN };
    await editOne(client, workload);
    return { firstMs, unchangedMs, editedMs: await apply(1) };
  } finally {
    client.close();
  }
}

/** Each ConfigMap's version, by path. Throws unless the cluster holds them all as they were given. */
async function storedVersions(client: ApiClient, workload: Workload): Promise<Map<string, string>> {
  const stored = new Map<string, Stored>();
  for (const namespace of workload.namespaces) {
    const list = await client.send("GET", `${pathOf(namespace)}/configmaps`);
    const { items } = JSON.parse(list) as { items: Stored[] };
    for (const item of items) stored.set(pathOf(item), item);
  }
  return new Map(
    workload.configMaps.map((wanted) => {
      const path = pathOf(wanted);
      const found = stored.get(path);
      if (found && isDeepStrictEqual(found.data, wanted.data)) {
        return [path, found.metadata.resourceVersion];
      }
      throw new Error(`${path} ${found ? "differs from its manifest" : "was not stored"}`);
    }),
  );
}

async function editOne(client: ApiClient, { configMaps }: Workload): Promise<void> {
  const victim = configMaps[Math.floor(Math.random() * configMaps.length)];
  if (!victim) throw new Error("there is nothing to edit");
  const body = { type: "application/merge-patch+json", json: { data: { value: "edited" } } };
  await client.send("PATCH", `${pathOf(victim)}?fieldManager=someone`, body);
}
