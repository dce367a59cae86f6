import { durationToMs } from "@paddock/api/common";
import type { Lease, Resource } from "@paddock/api/leasing";
import { enumInWords } from "@paddock/words";
import { describeEnd, describeNotice } from "@paddock/words/leasing";
import { api, type LiveEvent, useQuery } from "../../api/index.ts";
import {
  Badge,
  Drawer,
  Facts,
  Labels,
  Loaded,
  Notice,
  Ref,
  Section,
  span,
  Time,
  Why,
} from "../../ui/index.ts";
import { LeaseActions, LiftQuarantine } from "./actions.tsx";
import { isAbout, leaseRow } from "./data.ts";
import { RecentHolders } from "./history.tsx";
import { detailsHref } from "./links.tsx";
import { StateBadge } from "./states.tsx";

/** Renewals and moves in the queue cause no event. */
function following(subject: string) {
  return {
    watch: ["leasing"],
    when: (event: LiveEvent) => isAbout(subject, event),
    everyMs: 5000,
  } as const;
}

export function LeaseDetails({ id }: { id: string }) {
  const query = useQuery(
    async (signal) => (await api.leasing.getLease({ id }, { signal })).lease,
    [id],
    following(id),
  );
  const { data } = query;
  const title = data ? (
    <>
      Lease of {data.owner} <Phase {...data} />
    </>
  ) : (
    "Lease"
  );
  return (
    <Drawer title={title} closeHref={detailsHref()}>
      <Loaded query={query}>{(lease) => <AboutLease lease={lease} />}</Loaded>
    </Drawer>
  );
}

function Phase({ phase, endReason }: Lease) {
  if (phase === "LEASE_PHASE_WAITING")
    return (
      <Badge tone="warn" icon="clock">
        waiting
      </Badge>
    );
  return phase === "LEASE_PHASE_HELD" ? (
    <Badge tone="info">held</Badge>
  ) : (
    <Badge>{describeEnd(endReason)}</Badge>
  );
}

function AboutLease({ lease }: { lease: Lease }) {
  const { id, resources, queue, revocation, notice, createTime, grantTime, endTime } = lease;
  const row = leaseRow(lease);
  const waitedMs = grantTime && createTime && grantTime.getTime() - createTime.getTime();
  return (
    <>
      <LeaseActions lease={row} />
      {revocation && (
        <Notice tone={endTime ? "neutral" : "bad"}>
          Revoked by {revocation.caller?.name}, with effect <Time of={revocation.revokeTime} />
          {revocation.reason && `: ${revocation.reason}`}
        </Notice>
      )}
      {notice && !endTime && (
        <Notice tone="warn">
          <p>
            {describeNotice(notice)}. <Ref to={notice.ref} />
          </p>
        </Notice>
      )}
      <Facts
        of={{
          ID: <span class="mono">{id}</span>,
          [queue ? "Wants" : "Resources"]:
            resources.length === 0 ? (
              row.what
            ) : (
              <div class="row">
                {resources.map(({ name }) => (
                  <a key={name} href={detailsHref({ resource: name })}>
                    {name}
                  </a>
                ))}
              </div>
            ),
          "Place in queue": queue?.position,
          Caller: `${lease.caller?.name} (${enumInWords(lease.source, "LEASE_SOURCE")})`,
          Namespace: lease.namespace && (
            <Ref to={`namespace/${lease.namespace}`}>{lease.namespace}</Ref>
          ),
          Priority: lease.priority || undefined,
          Asked: <Time of={createTime} />,
          Granted: grantTime && (
            <>
              <Time of={grantTime} />, after {span(waitedMs ?? 0)}
            </>
          ),
          Expires: !endTime && lease.expireTime && (
            <>
              <Time of={lease.expireTime} />, unless renewed
            </>
          ),
          TTL: lease.ttl && span(durationToMs(lease.ttl)),
          "Must end": !endTime && lease.maxHoldTime && <Time of={lease.maxHoldTime} />,
          Ended: endTime && (
            <>
              <Time of={endTime} />
              {lease.endedBy && `, by ${lease.endedBy.name}`}
            </>
          ),
          "Fencing token": lease.fencingToken > 0 && <span class="mono">{lease.fencingToken}</span>,
        }}
      />
      {queue && (
        <Section title="Why it waits">
          <Why of={`lease/${id}`} />
        </Section>
      )}
    </>
  );
}

export function ResourceDetails({ name }: { name: string }) {
  const query = useQuery(
    async (signal) => (await api.leasing.getResource({ name }, { signal })).resource,
    [name],
    following(name),
  );
  const title = (
    <>
      {name} {query.data && <StateBadge {...query.data} />}
    </>
  );
  return (
    <Drawer title={title} closeHref={detailsHref()}>
      <Loaded query={query}>{(resource) => <AboutResource {...resource} />}</Loaded>
    </Drawer>
  );
}

function AboutResource(resource: Resource) {
  const { name, type, state, owner, leaseId, pool, failure, blocker, labels } = resource;
  return (
    <>
      {state === "quarantined" && (
        <div class="row">
          <LiftQuarantine name={name} />
        </div>
      )}
      <Facts
        of={{
          Type: <Ref to={`type/${type}`}>{type}</Ref>,
          Holder: leaseId && <a href={detailsHref({ lease: leaseId })}>{owner}</a>,
          Node: pool && <Ref to={`node/${name}`}>{name}</Ref>,
          Origin:
            enumInWords(resource.origin, "ORIGIN") +
            (resource.removing ? "; it goes once released" : ""),
          Changed: <Time of={resource.updateTime} />,
          Retired: resource.expireTime && <Time of={resource.expireTime} />,
          // The values may be credentials, and a console is often on a shared screen.
          "User data keys": Object.keys(resource.userData).join(", "),
          Labels: Object.keys(labels).length > 0 && <Labels of={labels} />,
        }}
      />
      {failure && (
        <Section title={`Its ${enumInWords(failure.step, "STEP")} step failed`}>
          <pre>{failure.message}</pre>
          <p class="muted">
            Attempt {failure.attempts}.
            {failure.retryTime && (
              <>
                {" "}
                The next is <Time of={failure.retryTime} />.
              </>
            )}
          </p>
        </Section>
      )}
      {blocker && (
        <Section title="Why it waits">
          <Why of={`resource/${name}`} />
        </Section>
      )}
      <RecentHolders resource={name} />
    </>
  );
}
