import type { Progress, Run, RunState, Vertex, VertexState } from "@paddock/api/graph";
import { roughly } from "@paddock/words";
import { inWords } from "@paddock/words/graph";
import { Badge, Bar, type IconName, sentence, span, Time, type Tone } from "../../ui/index.ts";

interface Look {
  readonly tone: Tone;
  readonly icon: IconName;
}

const IDLE: Look = { tone: "neutral", icon: "circle" };
const LOOKS: Readonly<Record<string, Look>> = {
  queued: { tone: "warn", icon: "clock" },
  waiting: { tone: "warn", icon: "clock" },
  running: { tone: "info", icon: "spinner" },
  cancelling: { tone: "neutral", icon: "spinner" },
  succeeded: { tone: "good", icon: "check" },
  failed: { tone: "bad", icon: "error" },
  skipped: { tone: "neutral", icon: "skip" },
  cancelled: { tone: "neutral", icon: "close" },
};

export function lookOf(state: RunState | VertexState): Look {
  return LOOKS[inWords(state)] ?? IDLE;
}

export function StateBadge({ state }: { state: RunState | VertexState }) {
  return <Badge {...lookOf(state)}>{sentence(inWords(state))}</Badge>;
}

/** What a vertex did if it succeeded, and otherwise its state. */
export function resultOf({ state, outcome }: Vertex): string {
  return (state === "VERTEX_STATE_SUCCEEDED" && inWords(outcome)) || inWords(state);
}

export function remarkOn({ failure, blocker, note }: Vertex): string {
  return failure?.message ?? blocker?.message ?? note;
}

export function ProgressBar({ of, legend }: { of: Progress | undefined; legend?: boolean }) {
  if (!of) return null;
  return (
    <Bar
      legend={legend}
      total={of.total}
      segments={[
        { label: "succeeded", value: of.succeeded, tone: "good" },
        { label: "failed", value: of.failed, tone: "bad", hatched: true },
        { label: "skipped", value: of.skipped, tone: "neutral" },
        { label: "cancelled", value: of.cancelled, tone: "neutral", hatched: true },
      ]}
    />
  );
}

/** How long a run or a vertex took, or has taken so far. */
export function Took({ of: { startTime, endTime } }: { of: Run | Vertex }) {
  if (!startTime || !endTime) return <Time of={startTime} as="span" />;
  const ms = endTime.getTime() - startTime.getTime();
  return <>{ms < 1000 ? roughly(ms) : span(ms)}</>;
}
