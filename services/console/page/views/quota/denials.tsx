import type { Denial } from "@paddock/api/quota";
import { describeViolation } from "@paddock/words/quota";
import { api, useQuery } from "../../api/index.ts";
import {
  Badge,
  Card,
  Empty,
  Loaded,
  NoMatch,
  Ref,
  Table,
  Time,
  useSearch,
} from "../../ui/index.ts";
import { NamespaceLink, QuotaLink } from "./marks.tsx";

const MOST_DENIALS = 200;
/** Leasing names its claims after their leases. */
const LEASE_CLAIM = /^claim\/paddock-leasing\//;

/** The latest of all, or those in one namespace or by its quotas. */
export function Denials({ namespace }: { namespace?: string }) {
  const { text, matches } = useSearch();
  const query = useQuery(
    (signal) => api.quota.listDenials({ namespace, pageSize: MOST_DENIALS }, { signal }),
    [namespace],
    {
      watch: ["quota"],
      when: (live) => live.service === "quota" && live.event?.denial !== undefined,
    },
  );
  const none = (
    <Empty
      icon="check"
      title="Nothing has been denied"
      command={`paddock quota check -f manifests/ -n ${namespace ?? "NAMESPACE"}`}
    >
      What a quota refuses is listed here. You can ask beforehand.
    </Empty>
  );
  return (
    <Card
      title="Recent denials"
      note={query.data?.nextPageToken && `the latest ${MOST_DENIALS}`}
      flush
    >
      <Loaded query={query}>
        {({ denials }) => (
          <Table
            label="Recent denials"
            rows={denials.filter((each) =>
              matches(each.namespace, each.subject, each.user, each.violation?.message),
            )}
            keyOf={({ id }) => id}
            pageSize={10}
            empty={denials.length === 0 ? none : <NoMatch search={text} />}
            columns={[
              {
                title: "When",
                cell: ({ time }) => (
                  <span class="muted">
                    <Time of={time} />
                  </span>
                ),
              },
              {
                title: "Namespace",
                wide: true,
                cell: (each) => (
                  <span class="nowrap">
                    <NamespaceLink name={each.namespace} />
                  </span>
                ),
              },
              { title: "What, and why", cell: (each) => <Grounds denial={each} /> },
              {
                title: "Quota",
                wide: true,
                cell: ({ violation }) =>
                  violation && (
                    <QuotaLink
                      of={{ namespace: violation.quotaNamespace, name: violation.quotaName }}
                    />
                  ),
              },
              {
                title: "Asked by",
                wide: true,
                cell: ({ user }) => (
                  <span class="truncate" title={user}>
                    {user}
                  </span>
                ),
              },
              {
                title: "Result",
                cell: ({ violation }) =>
                  violation?.enforced ? <Badge tone="bad">Refused</Badge> : <Badge>Audited</Badge>,
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

function Grounds({ denial: { subject, violation } }: { denial: Denial }) {
  return (
    <div class="prose">
      <Ref to={subject.replace(LEASE_CLAIM, "lease/")} />
      <div class="muted small">{violation && describeViolation(violation)}</div>
    </div>
  );
}
