import type { Node } from "@paddock/api/capacity";
import type { Resource } from "@paddock/api/leasing";
import type { Node as KeptNode } from "@paddock/api/maintenance";
import { enumInWords, inOrder, short, vectorOf } from "@paddock/words";
import { describeCordon } from "@paddock/words/maintenance";
import { api, type LiveEvent, useQuery } from "../../api/index.ts";
import { href, hrefWith } from "../../router.ts";
import {
  Badge,
  Bar,
  Drawer,
  Facts,
  Labels,
  Loaded,
  Ref,
  Section,
  Time,
  Why,
} from "../../ui/index.ts";
import { isAbout } from "../leases/data.ts";
import { RecentHolders } from "../leases/history.tsx";
import { StateBadge } from "../leases/states.tsx";
import { cellOf, type NodeRow, STATUSES } from "./cells.ts";
import { rowOf, rowOfKept } from "./data.ts";

interface Known {
  readonly row: NodeRow;
  readonly counted?: Node;
  readonly kept?: KeptNode;
  readonly leased?: Resource;
}

/** Capacity or maintenance must know the node. The other services only add to that. */
async function read(name: string, signal: AbortSignal): Promise<Known> {
  const ofCapacity = api.capacity.getNode({ name }, { signal });
  const [counted, kept, resource] = await Promise.all([
    ofCapacity.then(
      ({ node }) => node,
      () => undefined,
    ),
    api.maintenance.explainNode({ name }, { signal }).then(
      ({ node }) => node,
      () => undefined,
    ),
    api.leasing.getResource({ name }, { signal }).then(
      (reply) => reply.resource,
      () => undefined,
    ),
  ]);
  const row = counted ? rowOf(counted) : kept && rowOfKept(kept);
  if (row) return { row, counted, kept, leased: resource?.pool ? resource : undefined };
  await ofCapacity;
  throw new Error(`there is no node ${name}`);
}

export function NodeDetails({ name }: { name: string }) {
  const query = useQuery((signal) => read(name, signal), [name], {
    watch: ["capacity", "maintenance", "leasing"],
    when: (event: LiveEvent) => isAbout(name, event),
    // Pods come and go with no event.
    everyMs: 5000,
  });
  const { data } = query;
  const status = data && cellOf(data.row, data.kept, data.leased).status;
  const title = (
    <>
      {name} {status && <Badge tone={STATUSES[status]}>{status}</Badge>}
    </>
  );
  return (
    <Drawer title={title} closeHref={hrefWith({ node: undefined })}>
      <Loaded query={query}>{(known) => <About {...known} />}</Loaded>
    </Drawer>
  );
}

function About({ row, counted, kept, leased }: Known) {
  const { name, pool, zone, machineType, nodeClass, classReason } = row;
  const inClass = enumInWords(nodeClass, "NODE_CLASS");
  return (
    <>
      <Facts
        of={{
          Pool: pool && <Ref to={`pool/${pool}`}>{pool}</Ref>,
          Zone: zone,
          Machine: machineType,
          Condition:
            classReason && classReason !== inClass ? `${inClass}: ${classReason}` : inClass,
          Cordoned: kept?.cordoned && describeCordon(kept),
          Lease: leased && (
            <span class="row">
              <StateBadge {...leased} />
              {leased.leaseId && <Ref to={`lease/${leased.leaseId}`}>{leased.owner}</Ref>}
              <span class="muted">as</span>
              <Ref to={`resource/${name}`}>{leased.type}</Ref>
            </span>
          ),
          Maintenance: kept && (
            <a href={href(["maintenance"], { node: name })}>
              {enumInWords(kept.state, "NODE_STATE")}
            </a>
          ),
          Joined: counted && <Time of={counted.createTime} />,
        }}
      />
      {(Boolean(kept?.blockers.length) || leased?.blocker) && (
        <Section title="What it waits for">
          <Why of={`node/${name}`} />
        </Section>
      )}
      {counted && (
        <Section title="Requested by its pods">
          <Requests {...counted} />
        </Section>
      )}
      {leased && <RecentHolders resource={name} />}
      {counted && (
        <Section title="Labels">
          <Labels of={counted.labels} />
        </Section>
      )}
      {counted && counted.taints.length > 0 && (
        <Section title="Taints">
          <Labels
            of={Object.fromEntries(
              counted.taints.map(({ key, value, effect }) => [
                `${key}${value && `=${value}`}:${effect}`,
                "",
              ]),
            )}
          />
        </Section>
      )}
    </>
  );
}

function Requests(node: Node) {
  const [allocatable, requested] = [vectorOf(node.allocatable), vectorOf(node.requested)];
  const rows = inOrder(allocatable.keys()).flatMap((resource) => {
    const [used = 0n, all = 0n] = [requested.get(resource), allocatable.get(resource)];
    if (all === 0n) return [];
    const text = `${short(resource, used)} of ${short(resource, all)}`;
    const figure = (
      <div class="requested">
        <Bar
          total={Number(all)}
          segments={[{ label: "requested", tone: "info", value: Number(used), text }]}
        />
        <span>{text}</span>
      </div>
    );
    return [[resource, figure] as const];
  });
  return <Facts of={Object.fromEntries(rows)} />;
}
