// The real reconciler, on a cluster and a store in memory: an API server here cannot hold 50,000 nodes.
import { Simulation } from "@paddock/maintenance/testing/simulation";
import { whole } from "../shared/report.ts";
import {
  atBothSizesWarm,
  cpuMicros,
  liveHeapBytes,
  printGrowth,
  usualSizeIn,
} from "../shared/tenfold.ts";
import { CONFIG, nodeOf, VERSION_LABEL } from "./fleet.ts";

const NODES = 5000;
const PAGE_SIZE = 1000;
/** A rollout takes a tenth of the fleet, and has a hundredth of its nodes out at once. */
const [ROLLED_SHARE, OUT_AT_ONCE] = [0.1, 0.01];

export async function runTenfold(args: string[]): Promise<void> {
  const usual = usualSizeIn(args, NODES);
  const costs = await atBothSizesWarm(usual, async (size) => {
    console.error(`${whole(size)} nodes`);
    return { ...(await underProfile(size)), ...(await underRequest(size)) };
  });
  printGrowth([`${whole(usual)} nodes`, whole(10 * usual)], costs);
}

function fleetOf(size: number, config?: string): { simulation: Simulation; names: string[] } {
  const simulation = new Simulation(config);
  const names = Array.from({ length: size }, (_, at) => `node-${at}`);
  for (const [at, name] of names.entries()) simulation.cluster.edit(name, nodeOf(name, at));
  return { simulation, names };
}

async function underProfile(size: number): Promise<Record<string, number>> {
  const emptyBytes = liveHeapBytes();
  const { simulation } = fleetOf(size, CONFIG);
  const expectIn = (state: "operational" | "maintenance-required", count: number): void => {
    const found = simulation.cluster.fleet.inState("os", state).size;
    if (found !== count) throw new Error(`${found} nodes are ${state}, and not ${count}`);
  };

  const labelling = await cpuMicros(size, () => simulation.start());
  expectIn("operational", size);
  await simulation.label("node-0", `${VERSION_LABEL}=2.0.0`);
  await simulation.pass("10s");
  expectIn("maintenance-required", size - 2);
  const pass = await cpuMicros(size, () => simulation.pass("5s"));
  const listing = await cpuMicros(size, () => listAll(simulation));
  simulation.transcript();
  return {
    "First labelling, µs a node": labelling,
    "A full pass, µs a node": pass,
    "Listing every page, µs a node": listing,
    "Heap, bytes a node": (liveHeapBytes() - emptyBytes) / simulation.cluster.fleet.size,
  };
}

function listAll({ inspector }: Simulation): void {
  for (let after: string | undefined, taken = PAGE_SIZE; taken === PAGE_SIZE;) {
    taken = 0;
    for (const { node } of inspector.statuses(after)) {
      after = node;
      if (++taken === PAGE_SIZE) break;
    }
  }
}

/** One of the nodes runs Paddock, and so waits for all the others. */
async function underRequest(size: number): Promise<Record<string, number>> {
  const { simulation, names } = fleetOf(size);
  const rolled = names.slice(0, size * ROLLED_SHARE);
  simulation.cluster.addPod("paddock", "node-0", {
    labels: { "app.kubernetes.io/name": "paddock" },
  });
  await simulation.start();
  const { book, slots } = simulation.store.ledger;
  const rollout = await cpuMicros(rolled.length, async () => {
    await simulation.request("roll", rolled, { most: Math.ceil(rolled.length * OUT_AT_ONCE) });
    while (book.requests.size > 0) {
      const [slot] = slots.values();
      if (!slot) throw new Error("the rollout is stuck");
      await simulation.complete("roll", slot.node);
    }
  });
  return { "A rollout of a tenth of them, µs a node": rollout };
}
