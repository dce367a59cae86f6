import type { Unmet } from "@paddock/api/capacity";
import { exactly, inShort, plural } from "@paddock/words";
import { DEFINERS, describeNodes, describeSize, describeTaints } from "@paddock/words/capacity";
import { href } from "../../router.ts";
import {
  Card,
  Facts,
  Loaded,
  Page,
  Ref,
  Search,
  Section,
  sentence,
  Table,
  Time,
  Why,
} from "../../ui/index.ts";
import { PoolNodes } from "./nodes.tsx";
import { type Report, useReport } from "./report.ts";
import { Advice, Doubts, Legend, SizeGauge, UsageTable } from "./usage.tsx";

const PARENT = { title: "Capacity", href: "/capacity" };
const MOST_NEEDS = 8;
const MOST_USUAL_PODS = 3;

export function PoolPage({ name }: { name: string }) {
  const query = useReport(name);
  const tools = (
    <>
      <Search label="Search its nodes" />
      <a class="button" href={href(["capacity", "fit"], { pool: name })}>
        Will it fit?
      </a>
    </>
  );
  return (
    <Page
      title={name}
      parent={PARENT}
      status={<Advice sizing={query.data?.sizing} />}
      tools={tools}
    >
      <Loaded query={query}>
        {(report) => (
          <>
            <Doubts freshness={report.freshness} />
            <Card title="Resources" note={describeNodes(report.pool.status)} flush>
              <UsageTable pool={name} shares={report.shares} />
            </Card>
            <Legend />
            <div class="with-aside">
              <div class="stack">
                <PoolNodes report={report} />
                {report.reservations.length > 0 && <Reservations report={report} />}
              </div>
              <div class="stack">
                <Demand report={report} />
                <Definition report={report} />
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Demand({ report: { pool, sizing, unclaimed } }: { report: Report }) {
  if (!sizing) return null;
  return (
    <Card title="Size against demand">
      <div class="stack">
        <SizeGauge pool={pool} sizing={sizing} />
        <Why of={`pool/${pool.name}`} />
        <Needs title="No room, even then, for" needs={sizing.unmet} />
        <Needs title="Waiting, and right for no pool" needs={unclaimed} />
      </div>
    </Card>
  );
}

function Needs({ title, needs }: { title: string; needs: readonly Unmet[] }) {
  if (needs.length === 0) return null;
  return (
    <Section title={title}>
      {needs.slice(0, MOST_NEEDS).map(({ kind, ref, count, message }, at) => (
        <p key={at} class="prose">
          {kind === "DEMAND" && ref ? (
            <Ref to={ref} />
          ) : (
            ref || kind.toLowerCase().replaceAll("_", " ")
          )}
          {count > 1 && ` (${count})`} <span class="muted">{message}</span>
        </p>
      ))}
      {needs.length > MOST_NEEDS && <p class="muted">and more</p>}
    </Section>
  );
}

function Definition({ report: { pool, usualPods } }: { report: Report }) {
  const { status, rules, target } = pool;
  const usual = usualPods.slice(0, MOST_USUAL_PODS).map(({ pods, requests }, at) => (
    <p key={at}>
      {pods} × {exactly(requests) || "no requests"}
    </p>
  ));
  return (
    <Card title="Details">
      <Facts
        of={{
          "Defined by": sentence(DEFINERS[pool.origin] ?? ""),
          Selector: pool.selector && <code>{pool.selector}</code>,
          "Each node": exactly(status?.shape?.resources),
          Taints: describeTaints(status?.shape?.taints),
          Size: describeSize(pool),
          Resized: pool.resizeTime && <Time of={pool.resizeTime} />,
          Target: target && [target.kind, target.namespace, target.name].filter(Boolean).join("/"),
          "Auto-scaling": rules && (rules.autoScaling ? "On" : "Off"),
          Pods: status && plural(status.scheduledPods, "pod"),
          "Usual pods": usual.length > 0 && usual,
        }}
      />
    </Card>
  );
}

function Reservations({ report }: { report: Report }) {
  const amounts = (title: string, key: "reserved" | "allocated" | "overAllocated") => ({
    title,
    cell: ({ usage }: Report["reservations"][number]) =>
      inShort(usage?.[key]) || <span class="muted">–</span>,
  });
  return (
    <Card title="Reservations" flush>
      <Table
        label="Reservations"
        rows={report.reservations}
        keyOf={({ name }) => name}
        empty={null}
        columns={[
          { title: "Name", cell: ({ name }) => name },
          amounts("Reserved", "reserved"),
          amounts("Used", "allocated"),
          { ...amounts("Overflow", "overAllocated"), wide: true },
        ]}
      />
    </Card>
  );
}
