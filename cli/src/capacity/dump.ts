import * as api from "@paddock/api/capacity";
import {
  CapacityError,
  type CapacityGroup,
  Cluster,
  type MachineType,
  type Pool,
  readTitusCapacityGroup,
  readTitusMachineType,
  readTitusPool,
} from "@paddock/capacity-model";
import { TITUS_API_VERSION } from "@paddock/capacity-model/internal";
import { type Answer, answer, staticView, type View } from "@paddock/capacity-model/answers";
import { parseConfig } from "@paddock/capacity/config";
import {
  formatProblem,
  Problems,
  quote,
  readBytes,
  streamInput,
  streamObjects,
} from "@paddock/documents";
import { textAt } from "@paddock/kube/json";
import { ApiError, OperatorError, UsageError } from "@paddock/runtime/errors";
import { plural } from "@paddock/words";
import { note, noteSome, printable } from "../shared/output.ts";
import { StatusLine } from "../shared/status-line.ts";
import type { SourceOptions } from "./options.ts";
import type { Source } from "./source.ts";

interface Definitions {
  readonly pools: Pool[];
  readonly machineTypes: MachineType[];
  readonly groups: CapacityGroup[];
}

interface Dump {
  readonly cluster: Cluster;
  readonly titus: Definitions;
  readonly problems: api.Problem[];
}

const HOW_TO_DUMP = "`kubectl get nodes,pods -A -o json`";
const OBJECTS_PER_PROGRESS = 2000;
const MOST_WARNINGS = 5;

/** Reads dumps, and answers from them with the service's own code. */
export async function openDump(paths: readonly string[], options: SourceOptions): Promise<Source> {
  // First, so that a slip in it does not wait for a gigabyte to be read.
  const config = await readDefinitions(options.config);
  const dump: Dump = { cluster: new Cluster(), titus: noDefinitions(), problems: [] };
  for (const path of new Set(paths)) await readInto(dump, path);
  checkComplete(dump.cluster, paths.map((path) => streamInput(path).file).join(", "));

  const { cluster, titus, problems } = dump;
  const view = staticView(cluster, {
    nowMs: options.at?.getTime() ?? Date.now(),
    pools: firstOfEach([...config.pools, ...titus.pools], ({ name }) => name),
    machineTypes: firstOfEach([...config.machineTypes, ...titus.machineTypes], ({ name }) => name),
    groups: firstOfEach([...config.groups, ...titus.groups], ({ pool, name }) => `${pool}/${name}`),
  });
  const fromTitus = new Set<object>([...titus.pools, ...titus.machineTypes, ...titus.groups]);
  const originOf = (definition: object): api.Origin =>
    fromTitus.has(definition) ? "ORIGIN_TITUS" : "ORIGIN_CONFIG";
  return sourceOver({ ...view, problems, originOf });
}

function noDefinitions(): Definitions {
  return { pools: [], machineTypes: [], groups: [] };
}

async function readDefinitions(path: string | undefined) {
  if (path === undefined) return noDefinitions();
  const { config, errors, warnings } = parseConfig(await readBytes(path), path);
  noteSome(
    warnings.map((problem) => `warning: ${formatProblem(problem)}`),
    MOST_WARNINGS,
  );
  if (!config) throw new UsageError(errors.map(formatProblem).join("\n"));
  return config;
}

async function readInto(dump: Dump, path: string): Promise<void> {
  if (path === "-" && process.stdin.isTTY) {
    throw new UsageError(`--from - reads standard input: pipe ${HOW_TO_DUMP} into it`);
  }
  const { file, chunks } = streamInput(path);
  const problems = new Problems(file);
  const status = new StatusLine(process.stderr);
  const skipped = new Map<string, number>();
  let count = 0;
  try {
    for await (const object of streamObjects(chunks, problems)) {
      if (object.apiVersion === TITUS_API_VERSION) {
        addTitusObject(dump, object);
      } else if (!dump.cluster.apply(object)) {
        const kind = textAt(object, "kind");
        skipped.set(kind, (skipped.get(kind) ?? 0) + 1);
      }
      if (++count % OBJECTS_PER_PROGRESS === 0 && status.live)
        status.show(`reading ${file}: ${count} objects`);
    }
  } finally {
    status.clear();
  }
  if (problems.failed) throw new UsageError(problems.errors.map(formatProblem).join("\n"));
  // A command that failed leaves such a file, and the answer would be wrong without its part.
  if (count === 0) note(`warning: ${file}: holds no objects`);
  const kinds = Array.from(skipped, ([kind, objects]) => {
    const which = kind === "" ? "with no kind" : `of the kind ${quote(kind)}`;
    return `warning: ${file}: skipped ${plural(objects, "object")} ${which}`;
  });
  noteSome(kinds, MOST_WARNINGS);
  noteSome(
    problems.warnings.map((problem) => `warning: ${formatProblem(problem)}`),
    MOST_WARNINGS,
  );
}

function addTitusObject({ titus, problems }: Dump, object: unknown): void {
  const kind = textAt(object, "kind");
  try {
    if (kind === "ResourcePoolConfig") titus.pools.push(readTitusPool(object));
    if (kind === "MachineTypeConfig") titus.machineTypes.push(readTitusMachineType(object));
    const group = kind === "CapacityGroup" ? readTitusCapacityGroup(object) : undefined;
    if (group) titus.groups.push(group);
  } catch (error) {
    if (!(error instanceof CapacityError)) throw error;
    problems.push({ kind, name: textAt(object, "metadata", "name"), message: error.message });
  }
}

/** The usual slips in making a dump leave a cluster that looks emptier than it is. */
function checkComplete({ nodes, pods, malformed }: Cluster, files: string): void {
  if (nodes.size === 0 && !malformed.some(({ objectKind }) => objectKind === "Node")) {
    throw new UsageError(printable(`${files}: holds no nodes: make it with ${HOW_TO_DUMP}`));
  }
  const namespaces = new Set<string>();
  for (const { namespace } of pods.values()) if (namespaces.add(namespace).size > 1) return;
  const [only] = namespaces;
  if (only === undefined) {
    if (malformed.some(({ objectKind }) => objectKind === "Pod")) return;
    note(`warning: ${files}: holds no pods, so every node looks empty: use ${HOW_TO_DUMP}`);
  } else if (only !== "kube-system") {
    note(`warning: ${files}: every pod is in the namespace ${only}: was it made without -A?`);
  }
}

function firstOfEach<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  const seen = new Set<string>();
  return items.filter((item) => !seen.has(keyOf(item)) && seen.add(keyOf(item)));
}

function sourceOver(view: View): Source {
  const call =
    <Request, Response>(
      type: { fromPartial(partial: never): Request },
      run: Answer<Request, Response>,
    ) =>
    async (request: object = {}): Promise<Response> => {
      try {
        return run(view, type.fromPartial(request as never));
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        const Fault = error.status === "INVALID_ARGUMENT" ? UsageError : OperatorError;
        throw new Fault(printable(error.message));
      }
    };
  return {
    listPools: call(api.ListPoolsRequest, answer.listPools),
    getPool: call(api.GetPoolRequest, answer.getPool),
    getSizing: call(api.GetSizingRequest, answer.getSizing),
    getAllocatable: call(api.GetAllocatableRequest, answer.getAllocatable),
    getStranded: call(api.GetStrandedRequest, answer.getStranded),
    listNodes: call(api.ListNodesRequest, answer.listNodes),
    getNode: call(api.GetNodeRequest, answer.getNode),
    listPods: call(api.ListPodsRequest, answer.listPods),
    fit: call(api.FitRequest, answer.fit),
    simulateDrain: call(api.SimulateDrainRequest, answer.simulateDrain),
    listMachineTypes: call(api.ListMachineTypesRequest, answer.listMachineTypes),
    listReservations: call(api.ListReservationsRequest, answer.listReservations),
    getReservationUsage: call(api.GetReservationUsageRequest, answer.getReservationUsage),
    listProblems: call(api.ListProblemsRequest, answer.listProblems),
  };
}
