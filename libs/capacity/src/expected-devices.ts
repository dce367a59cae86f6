import { withoutZeros } from "@paddock/resources";
import { INSTANCE_TYPE_LABEL } from "./names.ts";
import { isDevice, isYoung } from "./node-class.ts";
import type { Pool } from "./pool.ts";
import type { NodeRecord } from "./records.ts";
import type { Snapshot } from "./snapshot.ts";

/**
 * Tells which devices a young node has yet to report, where its pool declares no shape. A GPU node
 * is Ready before its GPUs appear, and taken for a plain one it would have a second bought.
 */
export function expectedDevices(
  { machineTypes, nowMs }: Pick<Snapshot, "machineTypes" | "nowMs">,
  pool: Pool,
  members: readonly NodeRecord[],
): (node: NodeRecord) => readonly string[] {
  const ofType = (type: string): string[] => {
    const named = type === "" ? pool.machineTypes : [type];
    const [machine] = named.flatMap((name) => machineTypes.get(name) ?? []);
    if (machine) return [...withoutZeros(machine.resources).keys()].filter(isDevice);
    // Without an instance type, only a target says that the nodes are alike.
    if (type === "" && !pool.target) return [];
    const alike = members.filter((node) => typeOf(node) === type);
    const settled = alike.filter((node) => !isYoung(node, pool, nowMs));
    const byAge = alike.sort((a, b) => a.createdAtMs - b.createdAtMs);
    return usualDevices(settled.length > 0 ? settled : byAge.slice(0, 1));
  };

  const byType = new Map<string, string[]>();
  return (node) => {
    if (pool.shape.resources.size > 0 || !isYoung(node, pool, nowMs)) return [];
    const type = typeOf(node);
    const devices = byType.get(type) ?? ofType(type);
    byType.set(type, devices);
    return devices;
  };
}

function typeOf({ labels }: NodeRecord): string {
  return labels[INSTANCE_TYPE_LABEL] ?? "";
}

/** Those that most of the nodes have. */
function usualDevices(nodes: readonly NodeRecord[]): string[] {
  const counts = new Map<string, number>();
  for (const { allocatable } of nodes) {
    for (const [name, milli] of allocatable) {
      if (milli > 0n && isDevice(name)) counts.set(name, (counts.get(name) ?? 0) + 1);
    }
  }
  return [...counts].filter(([, count]) => 2 * count > nodes.length).map(([name]) => name);
}
