import { parseArgs } from "node:util";
import { connect } from "@paddock/client";
import { printTable, printTargets, type Target, whole } from "../shared/report.ts";
import { cpuSecondsOf, PADDOCK, Stage } from "../shared/stage.ts";
import { median } from "../shared/statistics.ts";
import { atBothSizes, MOST_GROWTH, printGrowth, usualSizeIn } from "../shared/tenfold.ts";
import { takeTurn } from "./applying.ts";
import { type Arena, type ContenderName, CONTENDERS, kubectlVersion } from "./contenders.ts";
import { microsPerVertex, SIZES, type TaskName, TASKS } from "./growth.ts";
import { workloadOf } from "./workload.ts";

const CONFIG_MAPS = 2000;
const WARM_UP_CONFIG_MAPS = 500;
const SLOW = new Set<string>(["kubectl, validating", "diffing a set"]);

/** Each figure of each round, by name. */
class Samples {
  readonly #values = new Map<string, number[]>();

  add(name: string, value: number): void {
    this.#values.set(name, [...(this.#values.get(name) ?? []), value]);
  }

  /** NaN if it was not measured. */
  median(name: string): number {
    return median(this.#values.get(name) ?? []);
  }
}

export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      // The median of several, taken in turns, since a machine's speed drifts.
      rounds: { type: "string", default: "1" },
      // A regular expression for the contenders and tasks to run, such as "paddock|bare|planning".
      only: { type: "string", default: "" },
      // Adds the cases that take minutes for each round.
      slow: { type: "boolean", default: false },
    },
  });
  const rounds = Number(values.rounds);
  if (!(Number.isInteger(rounds) && rounds >= 1)) {
    throw new Error("--rounds takes a positive whole number");
  }
  const only = new RegExp(values.only, "i");
  const wanted = (name: string): boolean => only.test(name) && (values.slow || !SLOW.has(name));
  const contenders = (Object.keys(CONTENDERS) as ContenderName[]).filter(wanted);
  const tasks = (Object.keys(TASKS) as TaskName[]).filter(wanted);
  if (contenders.length + tasks.length === 0) {
    const names = Object.keys({ ...CONTENDERS, ...TASKS })
      .map((name) => (SLOW.has(name) ? `${name} (with --slow)` : name))
      .join("; ");
    throw new Error(`--only matches none of: ${names}`);
  }

  const samples = new Samples();
  await Stage.run(async (stage) => {
    const arena = await startArena(stage);
    if (contenders.includes("kubectl")) console.log(await kubectlVersion(arena));
    await measureApplying(arena, contenders, rounds, samples);
    const paddock = connect({ server: `127.0.0.1:${arena.server.port}` });
    stage.defer(() => paddock.close());
    for (const task of tasks) {
      await microsPerVertex(paddock.graph, task, SIZES[0]);
      for (let round = 1; round <= rounds; round++) {
        console.error(`round ${round}: ${task}`);
        for (const size of SIZES) {
          samples.add(`${task} ${size}`, await microsPerVertex(paddock.graph, task, size));
        }
      }
    }
  });
  report(contenders, tasks, samples);
}

/** Paddock alone, on a real API server. The usual run plans the most that a request may hold. */
export function runTenfold(args: string[]): Promise<void> {
  const usual = usualSizeIn(args, CONFIG_MAPS);
  return Stage.run(async (stage) => {
    const arena = await startArena(stage);
    await takeTurn(arena, "paddock", workloadOf("warm-up", WARM_UP_CONFIG_MAPS));
    const costs = await atBothSizes(usual, async (size) => {
      console.error(`${whole(size)} ConfigMaps`);
      const before = await cpuSecondsOf(arena.server);
      const turn = await takeTurn(arena, "paddock", workloadOf(`set-${size}`, size));
      const cpuSeconds = (await cpuSecondsOf(arena.server)) - before;
      return {
        "First apply, µs an object": (1000 * turn.firstMs) / size,
        "Unchanged, µs an object": (1000 * turn.unchangedMs) / size,
        "One edited, µs an object": (1000 * turn.editedMs) / size,
        "The server's CPU for all three, µs an object": (1e6 * cpuSeconds) / size,
      };
    });
    printGrowth([`${whole(usual)} ConfigMaps`, whole(10 * usual)], costs);
  });
}

async function startArena(stage: Stage): Promise<Arena> {
  const cluster = await stage.cluster();
  const folder = await stage.folder();
  const flags = ["--kubeconfig", cluster.kubeconfigPath, "--data-dir", folder];
  const server = await stage.server([PADDOCK, "serve", "graph", ...flags, "--log-level", "warn"]);
  return { cluster, server, folder };
}

async function measureApplying(
  arena: Arena,
  contenders: readonly ContenderName[],
  rounds: number,
  samples: Samples,
): Promise<void> {
  let sets = 0;
  const fresh = (configMaps: number) => workloadOf(`set-${++sets}`, configMaps);
  for (const name of contenders) {
    console.error(`warming up: ${name}`);
    await takeTurn(arena, name, fresh(WARM_UP_CONFIG_MAPS));
  }
  for (let round = 1; round <= rounds; round++) {
    // The cluster fills as they go, so another starts each round.
    const first = (round - 1) % contenders.length;
    for (const name of [...contenders.slice(first), ...contenders.slice(0, first)]) {
      console.error(`round ${round}: ${name}`);
      const turn = await takeTurn(arena, name, fresh(CONFIG_MAPS));
      samples.add(`${name} first`, turn.firstMs);
      samples.add(`${name} unchanged`, turn.unchangedMs);
      samples.add(`${name} edited`, turn.editedMs);
    }
  }
}

function report(contenders: ContenderName[], tasks: TaskName[], samples: Samples): void {
  const row = (name: string, columns: readonly (string | number)[]): string[] => {
    const figures = columns.map((column) => samples.median(`${name} ${column}`));
    return [name, ...figures.map((figure) => (Number.isNaN(figure) ? "" : whole(figure)))];
  };
  if (contenders.length > 0) {
    printTable(
      [`${whole(CONFIG_MAPS)} ConfigMaps`, "First ms", "Unchanged ms", "One edited ms"],
      contenders.map((name) => row(name, ["first", "unchanged", "edited"])),
    );
  }
  if (tasks.length > 0) {
    printTable(
      ["µs for each vertex, of", ...SIZES.map(whole)],
      tasks.map((name) => row(name, SIZES)),
    );
  }

  const ratio = (name: string, of: string, to: string, bound: Target["bound"]): Target => {
    return { name, measured: samples.median(of) / samples.median(to), bound, unit: "x" };
  };
  const [least, , most] = SIZES;
  printTargets([
    ...["kubectl", "kubectl, validating"].flatMap((peer) => [
      ratio(`First: speed against ${peer}`, `${peer} first`, "paddock first", { atLeast: 2 }),
      ratio(`Unchanged: speed against ${peer}`, `${peer} unchanged`, "paddock unchanged", {
        atLeast: 5,
      }),
    ]),
    ratio("First: time against the bare client", "paddock first", "bare first", { atMost: 1.5 }),
    ...tasks.map((task) => {
      const name = `Time for each vertex in ${task}: ${whole(most)} against ${whole(least)}`;
      return ratio(name, `${task} ${most}`, `${task} ${least}`, { atMost: MOST_GROWTH });
    }),
  ]);
}
