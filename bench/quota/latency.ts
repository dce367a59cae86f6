import { type ApiClient, inParallel } from "../shared/api-client.ts";
import { Stage, until, untilQuiet } from "../shared/stage.ts";
import { median, timed } from "../shared/statistics.ts";
import { createNamespace, createPod, createTree, startQuota, untilLimited } from "./arena.ts";

const ROOMY = { pods: "1M", "requests.cpu": "1M" };
const WARM_UP_PODS = 300;
const PODS = 500;
/** Each contender makes this many in a row, so that it pays for the work that its pods cause. */
const PODS_PER_TURN = 50;
const FAN_OUT = 100;

export interface Medians {
  readonly none: number;
  readonly plain: number;
  readonly paddock: number;
}

/** One pod at a time, in turns, with the controller manager that a plain ResourceQuota needs. */
export function measureCreates(podSingletons: boolean): Promise<Medians> {
  return Stage.run(async (stage) => {
    const arena = await startQuota(
      stage,
      await stage.cluster({ controllerManager: true }),
      podSingletons,
    );
    const { api } = arena;
    await createNamespace(api, "none");
    await createNamespace(api, "plain");
    await api.create("/api/v1/namespaces/plain/resourcequotas", {
      metadata: { name: "limit" },
      spec: { hard: ROOMY },
    });
    await until("the plain quota's status", async () =>
      (await api.send("GET", "/api/v1/namespaces/plain/resourcequotas/limit")).includes('"used"'),
    );
    await createTree(arena, "org", ROOMY);
    await createNamespace(api, "paddock", "org");
    await untilLimited(arena, "paddock");
    const [none = NaN, plain = NaN, paddock = NaN] = await medianCreates(api, [
      "none",
      "plain",
      "paddock",
    ]);
    return { none, plain, paddock };
  });
}

export interface Growth {
  readonly namespaces: number;
  readonly noneMs: number;
  readonly paddockMs: number;
  readonly peakMb: number;
}

/** The same as one tree grows, two levels deep. Creates with no quota show the server's own drift. */
export function measureGrowth(sizes: readonly number[]): Promise<Growth[]> {
  return Stage.run(async (stage) => {
    const arena = await startQuota(stage, await stage.cluster(), false);
    const { api, server } = arena;
    await createNamespace(api, "none");
    await createTree(arena, "org", ROOMY);
    const all: Growth[] = [];
    for (const namespaces of sizes) {
      console.error(`a tree of ${namespaces} namespaces`);
      const from = all.at(-1)?.namespaces ?? 0;
      const numbers = Array.from({ length: namespaces - from }, (_, at) => from + at);
      await inParallel(
        numbers.filter((at) => at < FAN_OUT),
        (at) => createNamespace(api, `n-${at}`, "org"),
      );
      await inParallel(
        numbers.filter((at) => at >= FAN_OUT),
        (at) => createNamespace(api, `n-${at}`, `n-${at % FAN_OUT}`),
      );
      await inParallel(numbers, (at) => untilLimited(arena, `n-${at}`));
      await untilQuiet(server);
      const [noneMs = NaN, paddockMs = NaN] = await medianCreates(api, [
        "none",
        `n-${namespaces - 1}`,
      ]);
      all.push({ namespaces, noneMs, paddockMs, peakMb: (await server.peakBytes()) / 1e6 });
    }
    return all;
  });
}

async function medianCreates(api: ApiClient, namespaces: readonly string[]): Promise<number[]> {
  const samples = namespaces.map((): number[] => []);
  for (let made = 0; made < WARM_UP_PODS + PODS; made += PODS_PER_TURN) {
    for (const [at, namespace] of namespaces.entries()) {
      for (let pod = 0; pod < PODS_PER_TURN; pod++) {
        const ms = await timed(() => createPod(api, namespace));
        if (made >= WARM_UP_PODS) samples[at]?.push(ms);
      }
    }
  }
  return samples.map(median);
}
