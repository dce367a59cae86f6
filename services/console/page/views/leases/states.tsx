import type { TypeStatus } from "@paddock/api/leasing";
import { Badge, type Segment, type Tone } from "../../ui/index.ts";

const PREPARING = ["dirty", "cleaning", "toBeDeleted", "tombstone"];

/** Whether Paddock, or a janitor, is making the resource ready or removing it. */
export function isPreparing(state: string): boolean {
  return PREPARING.includes(state);
}

/** A state is any string, so one that is not known goes by whether the resource has a holder. */
export function StateBadge({ state, owner }: { state: string; owner: string }) {
  if (state === "quarantined")
    return (
      <Badge tone="bad" icon="alert">
        {state}
      </Badge>
    );
  const tone: Tone = isPreparing(state)
    ? "neutral"
    : owner
      ? "info"
      : state === "free"
        ? "good"
        : "neutral";
  return <Badge tone={tone}>{state}</Badge>;
}

export interface Counts {
  readonly total: number;
  readonly held: number;
  /** Those that can be granted now. */
  readonly free: number;
  readonly quarantined: number;
  readonly waiting: number;
  readonly waitingSince: Date | undefined;
}

export function countsOf(types: readonly TypeStatus[]): Counts {
  const sum = (count: (type: TypeStatus) => number) =>
    types.reduce((all, type) => all + count(type), 0);
  const [waitingSince] = types
    .flatMap(({ oldestRequestTime }) => oldestRequestTime ?? [])
    .sort((a, b) => a.getTime() - b.getTime());
  return {
    total: sum(({ total }) => total),
    held: sum(({ owners }) => Object.values(owners).reduce((all, count) => all + count, 0)),
    free: sum(({ states, unavailable }) => (states.free ?? 0) - unavailable),
    quarantined: sum(({ states }) => states.quarantined ?? 0),
    waiting: sum(({ waiting }) => waiting),
    waitingSince,
  };
}

export function segmentsOf({ total, held, free, quarantined }: Counts): Segment[] {
  return [
    { label: "held", value: held, tone: "info" },
    { label: "free", value: free, tone: "good" },
    {
      label: "not ready",
      value: total - held - free - quarantined,
      tone: "neutral",
      hatched: true,
    },
    { label: "quarantined", value: quarantined, tone: "bad", hatched: true },
  ];
}
