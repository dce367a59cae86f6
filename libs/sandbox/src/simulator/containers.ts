import type { Script } from "./annotations.ts";
import { timestamp } from "./status.ts";

/** Where a pod's containers are in their lives. */
export interface Stage {
  readonly phase: "Pending" | "Running" | "Succeeded" | "Failed";
  readonly ready: boolean;
  readonly state: object;
  readonly lastState?: object;
  readonly restartCount?: number;
  /** When the next stage begins, if one does. */
  readonly untilMs?: number;
}

// A hundredth of a kubelet's, so that a Job reaches its backoff limit in seconds.
const FIRST_BACKOFF_MS = 100;

export function stageAt(
  script: Script,
  restartPolicy: string | undefined,
  startedAtMs: number,
  nowMs: number,
): Stage {
  const { exitCode, ready, runTimeMs } = script;
  const restarts = restartPolicy !== "Never" && (exitCode !== 0 || restartPolicy !== "OnFailure");
  const running = { phase: "Running", ready, state: runningSince(startedAtMs) } as const;
  if (runTimeMs === Infinity || (restarts && exitCode === 0)) return running;
  const endsAtMs = startedAtMs + runTimeMs;
  if (nowMs < endsAtMs) return { ...running, untilMs: endsAtMs };
  const last = exited(exitCode, startedAtMs, endsAtMs);
  if (!restarts) return last;

  const restartCount = Math.floor(Math.log2(1 + (nowMs - endsAtMs) / FIRST_BACKOFF_MS));
  return {
    ...waiting("Running", "CrashLoopBackOff", `the container exits with code ${exitCode}`),
    lastState: last.state,
    restartCount,
    untilMs: endsAtMs + FIRST_BACKOFF_MS * (2 ** (restartCount + 1) - 1),
  };
}

export function runningSince(startedAtMs: number): object {
  return { running: { startedAt: timestamp(startedAtMs) } };
}

export function waiting(phase: Stage["phase"], reason: string, message: string): Stage {
  return { phase, ready: false, state: { waiting: { reason, message } } };
}

export function exited(exitCode: number, startedAtMs: number, finishedAtMs: number): Stage {
  const terminated = {
    exitCode,
    reason: exitCode === 0 ? "Completed" : "Error",
    startedAt: timestamp(startedAtMs),
    finishedAt: timestamp(finishedAtMs),
  };
  return { phase: exitCode === 0 ? "Succeeded" : "Failed", ready: false, state: { terminated } };
}
