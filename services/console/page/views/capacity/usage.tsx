import type { Freshness, Pool, Sizing } from "@paddock/api/capacity";
import { percentOf, plural, short } from "@paddock/words";
import { describeAdvice } from "@paddock/words/capacity";
import { Badge, Bar, type Column, Empty, Notice, sentence, Table, Time } from "../../ui/index.ts";
import type { Shares } from "./shares.ts";

/** In the bar's order. What is free is the bar's own track. */
const PARTS = [
  { key: "requested", label: "used", tone: "info", hatched: false },
  { key: "leased", label: "leased", tone: "info", hatched: true },
  { key: "reserved", label: "reserved", tone: "good", hatched: false },
  { key: "stranded", label: "stranded", tone: "warn", hatched: true },
  { key: "unavailable", label: "unavailable", tone: "neutral", hatched: false },
] as const;

export function Legend() {
  const meanings = {
    requested: "requested by pods",
    leased: "idle on leased nodes",
    reserved: "kept for a reservation",
    stranded: "unusable by the pool's usual pods",
    unavailable: "on nodes that take no pods",
  };
  return (
    <ul class="bar-legend">
      {PARTS.map(({ key, label, tone, hatched }) => (
        <li key={key}>
          <span class={hatched ? "fill hatched" : "fill"} data-tone={tone} />
          <strong>{sentence(label)}</strong> {meanings[key]}
        </li>
      ))}
    </ul>
  );
}

function figure(
  title: string,
  key: Exclude<keyof Shares, "resource">,
  wide = true,
): Column<Shares> {
  return {
    title,
    wide,
    align: "end",
    width: "8%",
    cell: (row) => (
      <span class={row[key] > 0n ? undefined : "muted"}>{short(row.resource, row[key])}</span>
    ),
  };
}

export function UsageTable({ pool, shares }: { pool: string; shares: readonly Shares[] }) {
  return (
    <Table
      label={`Resources of ${pool}`}
      rows={shares}
      keyOf={({ resource }) => resource}
      empty={<Empty title="It has no nodes">They are counted as they join the cluster.</Empty>}
      columns={[
        { title: "Resource", width: "14%", cell: ({ resource }) => resource },
        { title: "Not free", cell: (row) => <SharesBar shares={row} /> },
        figure("Used", "requested", false),
        figure("Leased", "leased"),
        figure("Reserved", "reserved"),
        figure("Stranded", "stranded"),
        figure("Unavailable", "unavailable"),
        figure("Free", "free", false),
        figure("Total", "allocatable"),
      ]}
    />
  );
}

function SharesBar({ shares }: { shares: Shares }) {
  const segments = PARTS.map(({ key, ...part }) => ({
    ...part,
    value: Number(shares[key]),
    text: short(shares.resource, shares[key]),
  }));
  return (
    <div class="metered">
      <Bar total={Number(shares.allocatable)} segments={segments} />
      <span>{percentOf(shares.allocatable - shares.free, shares.allocatable)}</span>
    </div>
  );
}

export function Advice({ sizing }: { sizing: Sizing | undefined }) {
  const advice = sizing && describeAdvice(sizing);
  if (!advice) return null;
  return (
    <Badge tone={sizing.neededSize > sizing.currentSize ? "warn" : "neutral"}>
      {sentence(advice)}
    </Badge>
  );
}

/** A pool's size against the size that demand asks for, within its rules. */
export function SizeGauge({ pool: { rules }, sizing }: { pool: Pool; sizing: Sizing }) {
  const { currentSize, neededSize } = sizing;
  const total = Math.max(currentSize, neededSize, rules?.maxSize ?? 0);
  const lacking = neededSize > currentSize;
  return (
    <div class="size-gauge">
      <span class="muted">Size</span>
      <Bar total={total} segments={[{ label: "now", value: currentSize, tone: "neutral" }]} />
      <span>
        <strong>{currentSize}</strong>{" "}
        {rules && <span class="muted">of at most {rules.maxSize}</span>}
      </span>
      <span class="muted">Demand</span>
      <Bar
        total={total}
        segments={[{ label: "needed", value: neededSize, tone: lacking ? "warn" : "neutral" }]}
      />
      <span>
        <strong>{neededSize}</strong>{" "}
        {lacking && <span class="muted">({neededSize - currentSize} short)</span>}
      </span>
    </div>
  );
}

/** Says so if the figures cannot be trusted. */
export function Doubts({ freshness }: { freshness: Freshness | undefined }) {
  return (
    <>
      {freshness?.stale && (
        <Notice tone="warn">
          These figures are as of <Time of={freshness.staleTime} />, when the capacity service lost
          the cluster: {freshness.message}
        </Notice>
      )}
      {freshness !== undefined && freshness.problemCount > 0 && (
        <Notice tone="warn">
          {plural(freshness.problemCount, "object")} could not be read or counted. See{" "}
          <code>paddock capacity problems</code>.
        </Notice>
      )}
    </>
  );
}
