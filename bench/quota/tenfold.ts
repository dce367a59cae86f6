// The ledger with no store and no cluster: an API server here takes an hour for 100,000 namespaces.
import { podAt, stored, World } from "@paddock/quota/testing/world";
import { whole } from "../shared/report.ts";
import {
  atBothSizesWarm,
  cpuMicros,
  liveHeapBytes,
  printGrowth,
  usualSizeIn,
} from "../shared/tenfold.ts";

const NAMESPACES = 10_000;
const FAN_OUT = 100;
const PODS = 10_000;
const PAGE_SIZE = 1000;
const RESOURCES = { requests: { cpu: "100m", memory: "64Mi" } };
const ROOMY = { pods: "1M", "requests.cpu": "1M" };

export async function runTenfold(args: string[]): Promise<void> {
  const usual = usualSizeIn(args, NAMESPACES);
  const costs = await atBothSizesWarm(usual, measure);
  printGrowth([`${whole(usual)} namespaces`, whole(10 * usual)], costs);
}

/** One tree, two levels deep, in which every namespace has a pod and every tenth a quota. */
async function measure(size: number): Promise<Record<string, number>> {
  console.error(`${whole(size)} namespaces`);
  const emptyBytes = liveHeapBytes();
  const world = new World({ org: "" }).limit("org/limit", ROOMY);
  const each = (count: number, step: (at: number) => unknown): Promise<number> =>
    cpuMicros(count, () => {
      for (let at = 0; at < count; at++) {
        step(at);
        world.memory.keep();
        world.events.length = 0;
      }
    });
  const admitPod = (namespace: string, name: string): void => {
    const pod = podAt(`${namespace}/${name}`, RESOURCES);
    const answer = world.create(pod);
    if (answer !== "ok") throw new Error(`a pod was refused: ${answer}`);
    world.see(stored(pod, 1));
  };

  const adding = await each(size, (at) =>
    world.place({ [`n-${at}`]: at < FAN_OUT ? "org" : `n-${at % FAN_OUT}` }),
  );
  const limiting = await each(size / 10, (at) => {
    const quota = { namespace: `n-${10 * at}`, name: "own", spec: { hard: ROOMY }, audit: false };
    world.mirror({ quotas: [quota] });
  });
  const counting = await cpuMicros(size, () => world.count());
  await each(size, (at) => admitPod(`n-${at}`, "first"));
  const heapBytes = (liveHeapBytes() - emptyBytes) / size;
  return {
    "A new namespace, µs": adding,
    "A new quota, µs": limiting,
    "Counting the tree, µs a namespace": counting,
    "Admitting and confirming a pod, µs": await each(PODS, (at) =>
      admitPod(`n-${(at * 7919) % size}`, `pod-${at}`),
    ),
    "Listing every page, µs a namespace": await cpuMicros(size, () => listAll(world)),
    "Moving a namespace, µs": await each(PODS / 2, (at) =>
      world.place({ [`n-${FAN_OUT + (at % (size - FAN_OUT))}`]: `n-${(at + 1) % FAN_OUT}` }),
    ),
    "Heap, bytes a namespace and its pod": heapBytes,
  };
}

function listAll(world: World): void {
  for (let after: string | undefined, taken = PAGE_SIZE; taken === PAGE_SIZE;) {
    taken = 0;
    for (const { path } of world.listed(after)) {
      after = path;
      if (++taken === PAGE_SIZE) break;
    }
  }
}
