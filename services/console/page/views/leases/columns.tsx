import type { QueueStatus } from "@paddock/api/leasing";
import { Badge, type Column, sentence, Time } from "../../ui/index.ts";
import { LeaseActions, LiftQuarantine } from "./actions.tsx";
import type { LeaseRow, ResourceRow } from "./data.ts";
import { DetailsLink, detailsHref } from "./links.tsx";
import { StateBadge } from "./states.tsx";

const OWNER: Column<LeaseRow> = {
  title: "Owner",
  cell: ({ id, owner }) => <DetailsLink lease={id}>{owner}</DetailsLink>,
};
const ACTIONS: Column<LeaseRow> = {
  title: "Actions",
  untitled: true,
  align: "end",
  wide: true,
  width: "1%",
  cell: (lease) => <LeaseActions lease={lease} />,
};

export const QUEUE: readonly Column<LeaseRow & { queue?: QueueStatus }>[] = [
  OWNER,
  { title: "Wants", cell: ({ what }) => <span class="truncate">{what}</span> },
  {
    title: "Why it waits",
    wide: true,
    cell: ({ id, queue }) => (
      <a class="plain" href={detailsHref({ lease: id })}>
        {sentence(queue?.blocker?.message ?? "it is next")}
      </a>
    ),
  },
  { title: "Place", align: "end", wide: true, cell: ({ queue }) => queue?.position },
  {
    title: "Waited",
    align: "end",
    width: "88px",
    cell: ({ createTime }) => <Time of={createTime} as="span" />,
  },
  ACTIONS,
];

export const HOLDERS: readonly Column<LeaseRow>[] = [
  OWNER,
  {
    title: "Holds",
    cell: ({ what, revocation, notice }) => (
      <div class="row">
        <span class="truncate" title={what}>
          {what}
        </span>
        {revocation && (
          <Badge tone="bad" icon="clock">
            revoked <Time of={revocation.revokeTime} />
          </Badge>
        )}
        {notice && !revocation && (
          <Badge tone="warn" icon="maintenance">
            wanted back
          </Badge>
        )}
      </div>
    ),
  },
  { title: "Type", wide: true, cell: ({ types }) => <span class="muted">{types.join(", ")}</span> },
  {
    title: "Namespace",
    wide: true,
    cell: ({ namespace }) => <span class="muted">{namespace || "–"}</span>,
  },
  {
    title: "Held for",
    align: "end",
    width: "88px",
    cell: ({ grantTime }) => <Time of={grantTime} as="span" />,
  },
  ACTIONS,
];

export const RESOURCES: readonly Column<ResourceRow>[] = [
  { title: "Resource", cell: ({ name }) => <DetailsLink resource={name}>{name}</DetailsLink> },
  { title: "Type", wide: true, cell: ({ type }) => <span class="muted">{type}</span> },
  { title: "State", cell: ({ state, owner }) => <StateBadge state={state} owner={owner} /> },
  {
    title: "Holder or remark",
    cell: ({ owner, leaseId, remark }) =>
      leaseId ? (
        <DetailsLink lease={leaseId}>{owner}</DetailsLink>
      ) : (
        <span class="truncate muted" title={remark}>
          {remark}
        </span>
      ),
  },
  {
    title: "Changed",
    align: "end",
    wide: true,
    width: "120px",
    cell: ({ updateTime }) => <Time of={updateTime} />,
  },
  {
    title: "Actions",
    untitled: true,
    align: "end",
    wide: true,
    width: "1%",
    cell: ({ name, state }) => state === "quarantined" && <LiftQuarantine name={name} />,
  },
];
