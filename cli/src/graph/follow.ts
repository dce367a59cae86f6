import { Run, Vertex } from "@paddock/api/graph";
import type { GraphClient, RunResult } from "@paddock/client";
import { OperatorError } from "@paddock/runtime/errors";
import type { OutputFormat } from "../shared/options.ts";
import { print, printable } from "../shared/output.ts";
import { describeEnd } from "./describe.ts";
import { noteFailures } from "./failures.ts";
import { ProgressView } from "./progress.ts";
import { warn } from "./request.ts";

/** Follows a run to its end, with its progress on stderr. */
export async function follow(
  graph: GraphClient,
  run: Run,
  signal?: AbortSignal,
): Promise<RunResult> {
  const view = new ProgressView(process.stderr);
  warn(run.warnings);
  try {
    const result = await graph.follow(run.id, {
      signal,
      // The run is stored, and goes on when the server is back.
      retryForMs: Infinity,
      onProgress: (latest, changed) => view.update(latest, changed),
      onRetry: () => view.outage(),
    });
    view.close();
    warn(result.run.warnings.filter((warning) => !run.warnings.includes(warning)));
    return result;
  } finally {
    view.close();
  }
}

/** Prints how a run ended, and throws unless it succeeded. */
export function conclude(output: OutputFormat, result: RunResult): void {
  const { run, vertices } = result;
  const failed = vertices.filter(({ state }) => state === "VERTEX_STATE_FAILED");
  noteFailures(failed);
  printResult(output, result, () => printable(describeEnd(run)));
  if (run.state === "RUN_STATE_SUCCEEDED") return;
  const verdict = run.state === "RUN_STATE_CANCELLED" ? "was cancelled" : "failed";
  const next =
    failed.length === 0 && run.failure
      ? run.failure.message
      : `see \`paddock graph get ${run.id}\``;
  throw new OperatorError(printable(`the run ${verdict}: ${next}`));
}

export function printResult(
  output: OutputFormat,
  { run, vertices }: RunResult,
  asTable: () => string,
): void {
  // Converting thousands of vertices would be wasted on a table.
  const value = output !== "table" && {
    run: Run.toJSON(run),
    vertices: vertices.map((vertex) => Vertex.toJSON(vertex)),
  };
  print(output, value, asTable);
}
