import type { ObjectMeta } from "@paddock/kube/objects";
import { notADuration, parseDuration } from "@paddock/runtime/duration";

const RUN_TIME = "paddock.dev/run-time";
const EXIT_CODE = "paddock.dev/exit-code";
const BOOT_TIME = "paddock.dev/boot-time";
const READY = "paddock.dev/ready";

const JOB_RUN_TIME_MS = 1000;

/** What a pod's containers do, all alike. */
export interface Script {
  /** Infinity if they run until the pod is deleted. */
  readonly runTimeMs: number;
  readonly exitCode: number;
  readonly ready: boolean;
}

/** For a node or a pod. */
export function wantsReady({ annotations }: ObjectMeta): boolean {
  return annotations?.[READY] !== "false";
}

/** For a machine. */
export function bootTimeMsOf({ annotations }: ObjectMeta): number {
  const text = annotations?.[BOOT_TIME] ?? "0s";
  const bootTimeMs = parseDuration(text);
  if (bootTimeMs === undefined) throw new Error(`${BOOT_TIME}: ${notADuration(text)}`);
  return bootTimeMs;
}

export function scriptOf(metadata: ObjectMeta): Script | { readonly problem: string } {
  const { [RUN_TIME]: time, [EXIT_CODE]: code, [READY]: ready } = metadata.annotations ?? {};
  const givenMs = time === undefined ? undefined : (parseDuration(time) ?? -1);
  if (givenMs !== undefined && givenMs < 0) {
    return { problem: `${RUN_TIME}: ${notADuration(time ?? "")}` };
  }
  if (code !== undefined && !(/^\d+$/.test(code) && Number(code) <= 255)) {
    return { problem: `${EXIT_CODE}: ${JSON.stringify(code)} is not a number from 0 to 255` };
  }
  if (ready !== undefined && ready !== "true" && ready !== "false") {
    return { problem: `${READY}: ${JSON.stringify(ready)} is neither true nor false` };
  }
  const ofJob = metadata.ownerReferences?.some(({ kind }) => kind === "Job");
  const usualMs = ofJob ? JOB_RUN_TIME_MS : Infinity;
  return {
    // A pod that is told to fail must never look ready, even for a moment.
    runTimeMs: givenMs ?? (code === undefined ? usualMs : 0),
    exitCode: Number(code ?? 0),
    ready: wantsReady(metadata),
  };
}
