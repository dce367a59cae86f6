import {
  GetAllocatableResponse,
  MachineType,
  Pod,
  type PodClass,
  Problem,
} from "@paddock/api/capacity";
import { amountOf } from "@paddock/resources";
import { exactly, inOrder, short, vectorOf } from "@paddock/words";
import { print, table } from "../shared/output.ts";
import { inWords, labelList, podTable } from "./describe.ts";
import type { Pairs, ReadOptions } from "./options.ts";
import { wholeList, withSource } from "./source.ts";

const POD_CLASSES: Readonly<Record<string, PodClass[]>> = {
  scheduled: ["POD_CLASS_SCHEDULED"],
  queued: ["POD_CLASS_QUEUED_OLD", "POD_CLASS_QUEUED_YOUNG"],
  finished: ["POD_CLASS_FINISHED"],
  withdrawn: ["POD_CLASS_WITHDRAWN"],
};

export function pods(
  options: ReadOptions & { pool?: string; node?: string; class?: string[]; limit?: number },
): Promise<void> {
  const { output, pool, node, limit } = options;
  const classes = options.class?.flatMap((word) => POD_CLASSES[word] ?? []);
  return withSource(options, async (source) => {
    const list = await wholeList(source.listPods, { pool, node, classes }, "pods", limit);
    // A misspelt node would look like an empty one.
    if (node !== undefined && list.pods.length === 0) await source.getNode({ name: node });
    print(
      output,
      list.pods.map((pod) => Pod.toJSON(pod)),
      () => podTable(list.pods),
    );
    return list.freshness;
  });
}

export function free(
  pool: string,
  options: ReadOptions & { minimum?: Pairs; adjust?: boolean; excludePreemptibles?: boolean },
): Promise<void> {
  const { output, minimum, adjust, excludePreemptibles } = options;
  return withSource(options, async (source) => {
    const found = await wholeList(
      source.getAllocatable,
      { pool, minimum, adjust, excludePreemptibles },
      "nodes",
    );
    const sums = (adjust ? [found.free, found.adjusted] : [found.free]).map(vectorOf);
    const rooms = found.nodes.map((node) => vectorOf(node.free));
    const rows = inOrder(Object.keys(found.free)).map((name) => {
      const most = rooms.reduce(
        (best, room) => (amountOf(room, name) > best ? amountOf(room, name) : best),
        0n,
      );
      return [name, ...sums.map((sum) => short(name, amountOf(sum, name))), short(name, most)];
    });
    const header = ["RESOURCE", "FREE", ...(adjust ? ["ADJUSTED"] : []), "MOST ON ONE NODE"];
    const none =
      rooms.length === 0 ? "The pool has no active node." : "No active node has that much free.";
    print(output, GetAllocatableResponse.toJSON(found), () => table(header, rows, none));
    return found.freshness;
  });
}

export function machineTypes(options: ReadOptions): Promise<void> {
  return withSource(options, async (source) => {
    const list = (await wholeList(source.listMachineTypes, {}, "machineTypes")).machineTypes;
    const rows = list.map(({ name, origin, resources, labels }) => [
      name,
      inWords(origin),
      exactly(resources),
      labelList(labels).join(", "),
    ]);
    print(
      options.output,
      list.map((machine) => MachineType.toJSON(machine)),
      () => table(["NAME", "ORIGIN", "RESOURCES", "LABELS"], rows, "No machine types."),
    );
    return undefined;
  });
}

export function problems(options: ReadOptions): Promise<void> {
  return withSource(options, async (source) => {
    const { problems: list, freshness } = await wholeList(source.listProblems, {}, "problems");
    const rows = list.map(({ kind, name, message }) => [kind, name, message]);
    print(
      options.output,
      list.map((problem) => Problem.toJSON(problem)),
      () => table(["KIND", "NAME", "PROBLEM"], rows, "No problems."),
    );
    return freshness && { ...freshness, problemCount: 0 };
  });
}
