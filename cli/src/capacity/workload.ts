import { checkWorkload, findWorkloads } from "@paddock/bundles/workloads";
import { formatProblem, type Json, Problems, quote, readInput } from "@paddock/documents";
import { parseVector, ResourceError } from "@paddock/resources";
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
  const found = findWorkloads(bytes, problems);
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
  // Checked before a dump is read.
  checkWorkload(chosen);
  if (problems.failed) throw fail();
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

function whyNotOne(titles: readonly string[], missing: string | false | undefined): string {
  if (titles.length === 0) return "holds no Pod, and no workload with a pod template";
  const named = titles.slice(0, MOST_NAMED).join(", ") + (titles.length > MOST_NAMED ? ", …" : "");
  return missing
    ? `holds no workload ${quote(missing)}, only ${named}`
    : `holds several workloads: choose one of ${named} with --workload`;
}
