import { durationFromMs } from "@paddock/api/common";
import type { Work } from "@paddock/api/maintenance";
import { readBundle } from "@paddock/bundles";
import { UsageError } from "@paddock/runtime/errors";
import { plural } from "@paddock/words";
import { noteSome } from "../shared/output.ts";
import type { WorkFlags } from "./options.ts";

const MOST_PROBLEMS = 100;

/** Reads the bundles, and prints what is wrong with them. */
export async function readWork(flags: WorkFlags): Promise<Work | undefined> {
  const { run, verify, namespace, runTimeout } = flags;
  if (run === undefined && verify === undefined) {
    if (namespace === undefined && runTimeout === undefined) return undefined;
    throw new UsageError("--namespace and --run-timeout need --run or --verify");
  }
  return {
    run: await readStep("--run", run, namespace),
    verify: await readStep("--verify", verify, namespace),
    namespace: namespace ?? "",
    timeout: runTimeout === undefined ? undefined : durationFromMs(runTimeout),
  };
}

async function readStep(flag: string, path: string | undefined, namespace: string | undefined) {
  if (path === undefined) return [];
  const { manifests, errors, warnings } = await readBundle([path], namespace);
  noteSome([...warnings.map((warning) => `warning: ${warning}`), ...errors], MOST_PROBLEMS);
  if (errors.length > 0) {
    throw new UsageError(`${flag} has ${plural(errors.length, "error")}, so nothing was asked for`);
  }
  // It would pass on every node.
  if (manifests.length === 0) throw new UsageError(`${flag} names no objects`);
  return manifests;
}
