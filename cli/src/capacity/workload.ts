import { CapacityError, readTemplate } from "@paddock/capacity-model";
import {
  formatProblem,
  type Json,
  Problems,
  quote,
  readInput,
  readObjects,
} from "@paddock/documents";
import { textAt } from "@paddock/kube/json";
import { parseVector, ResourceError, workloadOf } from "@paddock/resources";
import { UsageError } from "@paddock/runtime/errors";
import { doubtsAboutUnits } from "../shared/figures.ts";
import { note, noteSome, printable } from "../shared/output.ts";
import type { Pairs } from "./options.ts";

const MOST_NAMED = 10;

/** The one pod or workload in a file, among whatever else it holds, or else the one that is `wanted`. */
export async function readWorkload(path: string, wanted: string | undefined): Promise<Json> {
  const { file, bytes } = await readInput(path);
  const problems = new Problems(file);
  const fail = (): UsageError => new UsageError(problems.errors.map(formatProblem).join("\n"));
  const found = [...readObjects(bytes, problems)].flatMap((field) => {
    const manifest = field.json() ?? null;
    const name =
      textAt(manifest, "metadata", "name") || textAt(manifest, "metadata", "generateName");
    return makesPods(manifest)
      ? [{ field, manifest, name, title: `${textAt(manifest, "kind")}/${name}` }]
      : [];
  });
  if (problems.failed) throw fail();
  noteSome(
    problems.warnings.map((problem) => `warning: ${formatProblem(problem)}`),
    MOST_NAMED,
  );

  const [chosen, second] = found.filter(
    ({ name, title }) =>
      wanted === undefined || name === wanted || title.toLowerCase() === wanted.toLowerCase(),
  );
  if (!chosen || second)
    throw new UsageError(
      printable(
        `${file}: ${whyNotOne(
          found.map(({ title }) => title),
          !chosen && wanted,
        )}`,
      ),
    );
  // Any kind with a template is a workload, so `job` would be one that has no parallelism.
  if (!/^[A-Z][A-Za-z\d]*$/.test(textAt(chosen.manifest, "kind"))) {
    chosen.field.get("kind").error("must be one word that begins with a capital, such as Job");
    throw fail();
  }
  // Checked here, where the line is known, and before a dump is read.
  try {
    readTemplate(chosen.manifest);
  } catch (error) {
    if (!(error instanceof CapacityError)) throw error;
    chosen.field.error(error.message);
    throw fail();
  }
  return chosen.manifest;
}

/** A pod with no constraints, which tolerates the taints with these keys. */
export function podRequesting(requests: Pairs, tolerated: readonly string[] = []): Json {
  try {
    parseVector(requests, "--requests");
  } catch (error) {
    throw error instanceof ResourceError ? new UsageError(printable(error.message)) : error;
  }
  for (const doubt of doubtsAboutUnits(requests)) note(`warning: ${doubt}`);
  const tolerations = tolerated.map((key) => ({ key, operator: "Exists" }));
  const containers = [{ name: "main", resources: { requests } }];
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "pod" },
    spec: { containers, tolerations },
  };
}

/** A malformed workload is one too, so that its fault is reported. */
function makesPods(manifest: Json): boolean {
  try {
    return textAt(manifest, "kind") !== "" && workloadOf(manifest) !== undefined;
  } catch (error) {
    if (error instanceof ResourceError) return true;
    throw error;
  }
}

function whyNotOne(titles: readonly string[], missing: string | false | undefined): string {
  if (titles.length === 0) return "holds no Pod, and no workload with a pod template";
  const named = titles.slice(0, MOST_NAMED).join(", ") + (titles.length > MOST_NAMED ? ", …" : "");
  return missing
    ? `holds no workload ${quote(missing)}, only ${named}`
    : `holds several workloads: choose one of ${named} with --workload`;
}
