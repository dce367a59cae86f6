import type { Run, Vertex } from "@paddock/api/graph";
import { PaddockError } from "../error.ts";
import type { RunResult } from "./types.ts";

/** A run that failed (`RUN_FAILED`) or was cancelled (`RUN_CANCELLED`), with all its results. */
export class RunError extends PaddockError implements RunResult {
  readonly run: Run;
  readonly vertices: readonly Vertex[];

  constructor({ run, vertices }: RunResult) {
    if (run.state === "RUN_STATE_CANCELLED") {
      super("CANCELLED", "RUN_CANCELLED", `run ${run.id} was cancelled`, { run: run.id });
    } else {
      const { vertex = "", reason = "", message = "" } = run.failure ?? {};
      const text = [`run ${run.id} failed`, vertex, message].filter(Boolean).join(": ");
      super("ABORTED", "RUN_FAILED", text, { run: run.id, vertex, failure: reason });
    }
    this.run = run;
    this.vertices = vertices;
  }
}
