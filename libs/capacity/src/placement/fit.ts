import { CapacityError } from "../errors.ts";
import type { PodTemplate } from "../records.ts";
import type { Snapshot } from "../snapshot.ts";
import { Board } from "./board.ts";
import { distribute } from "./distribute.ts";
import { limitsOf, obstacle } from "./obstacle.ts";
import { Placer } from "./placer.ts";
import { rulesOf } from "./rules.ts";
import { byName, Site } from "./site.ts";
import type { Tie } from "./ties.ts";
import type { Fit, FitOptions } from "./types.ts";
import { unmodelledOf } from "./unmodelled.ts";

const MOST_COPIES = 2 ** 31 - 1;
/** Copies that depend on each other are placed one by one, and a test node may claim any size. */
const MOST_COUPLED_COPIES = 1_000_000;
const UNCOUNTED = obstacle("COUNT_LIMIT");

/** How many more copies of a pod kube-scheduler would bind, and why each node takes no more. */
export function fit(snapshot: Snapshot, pod: PodTemplate, options: FitOptions = {}): Fit {
  const { invalid } = rulesOf(pod);
  if (invalid) throw new CapacityError("INVALID_OBJECT", invalid.problem, invalid.field);
  const { cluster } = snapshot;
  const pool = options.pool ? snapshot.pool(options.pool) : undefined;
  const poolName = pool?.name;
  const members = new Set(pool?.nodes);
  const others = pool ? [...cluster.nodes.values()].filter((node) => !members.has(node)) : [];
  const sites = Array.from(
    pool?.nodes ?? cluster.nodes.values(),
    (node) => new Site(node, poolName ?? "", node),
  ).sort(byName);
  const all = sites.concat(others.map((node) => new Site(node, "", node)));
  if (options.excludePreemptibles) for (const site of all) site.evictPreemptibles();

  const board = new Board(cluster, all);
  board.holdNominated(pod.priority);
  const placer = new Placer(board, pod, poolName);
  const coupling = placer.ties.filter((tie) => tie.couples);
  const most = coupling.length > 0 ? MOST_COUPLED_COPIES : MOST_COPIES;
  const suited = sites.filter((site) => placer.suits(site));
  const placed = distribute(placer, suited, most);

  let fits = 0;
  const nodes = sites.map((site) => {
    const copies = placed.get(site) ?? 0;
    if (copies > 0) site.put(pod, copies);
    fits += copies;
    return { node: site.machine.name, fits: copies, obstacle: placer.obstacle(site) ?? UNCOUNTED };
  });

  const unmodelled = unmodelledOf(cluster, board, [pod]);
  if (pod.priority > 0 || (pod.constraints.priorityClassName && pod.priority === 0)) {
    const message = "preemption: the pod's priority may let it evict others, which is not counted";
    unmodelled.push({ reason: "PREEMPTION", message });
  }
  if (fits > 0 && dependsOnOrder(coupling)) {
    const keys = [...new Set(coupling.map((tie) => tie.tally.topology.key))].join(" and ");
    unmodelled.push({
      reason: "PLACEMENT_ORDER",
      message: `the constraints over ${keys} make the count depend on which nodes the scheduler picks: this is one outcome`,
    });
  }
  if (nodes.some((node) => node.obstacle === UNCOUNTED)) {
    unmodelled.push({ reason: "COUNT_LIMIT", message: `counting stopped at ${most} copies` });
  }
  return { fits, nodes, limits: limitsOf(nodes.map((node) => node.obstacle)), unmodelled };
}

/** Under one division of the cluster, every order of placing copies ends at the same count. */
function dependsOnOrder(coupling: readonly Tie[]): boolean {
  const keys = new Set(coupling.map((tie) => tie.tally.topology.key));
  return keys.size > 1 || coupling.some((tie) => tie.obstacle.reason === "POD_AFFINITY");
}
