import type { GetUsageResponse } from "@paddock/api/quota";
import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { listAmounts } from "@paddock/words";
import { Fragment } from "preact";
import { api, useQuery } from "../../api/index.ts";
import { Card, Empty, Facts, Loaded, Page, Search, Table, Why } from "../../ui/index.ts";
import { Denials } from "./denials.tsx";
import { branchesOf, type Limit } from "./limits.ts";
import {
  describeUse,
  Left,
  NamespaceLink,
  QUOTA_CHANGES,
  QuotaLink,
  Remark,
  UseBar,
} from "./marks.tsx";
import { Tree } from "./tree.tsx";

const PARENT = { title: "Quota", href: "/quota" };

async function load(name: string, signal: AbortSignal) {
  const [usage, subtree] = await Promise.all([
    api.quota.getUsage({ namespace: name }, { signal }),
    collect(
      pages(api.quota.listNamespaces, { root: name, pageSize: PAGE_SIZE }, { signal }),
      (page) => page.namespaces,
    ),
  ]);
  const above = usage.quotas.filter(({ namespace }) => namespace !== name);
  const branches = branchesOf(subtree, above);
  return { usage, branches, binding: branches[0]?.binding ?? [] };
}

export function NamespacePage({ name }: { name: string }) {
  const query = useQuery((signal) => load(name, signal), [name], QUOTA_CHANGES);
  return (
    <Page
      title={name}
      parent={PARENT}
      status={<Remark on={query.data?.usage.namespace} />}
      tools={<Search label="Search its tree and denials" />}
    >
      <Loaded query={query}>
        {({ usage, binding, branches }) => (
          <>
            <div class="with-aside">
              <Allowances name={name} binding={binding} />
              <Details usage={usage} />
            </div>
            <Exhausted binding={binding} />
            {(branches.length > 1 || branches[0]?.own.length !== 0) && (
              <Card title="Its quotas and descendants" flush>
                <Tree branches={branches} />
              </Card>
            )}
            <Denials namespace={name} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Allowances({ name, binding }: { name: string; binding: readonly Limit[] }) {
  return (
    <Card title="Binding limits" note="of those at or above it, the ones that leave least" flush>
      <Table
        label="Binding limits"
        rows={binding}
        keyOf={({ resource }) => resource}
        empty={
          <Empty
            icon="quota"
            title="No unscoped quota limits it"
            command={`paddock quota set ${name} pods=50`}
          />
        }
        columns={[
          { title: "Resource", cell: ({ resource }) => <span class="prose">{resource}</span> },
          { title: "Use", width: "26%", wide: true, cell: (limit) => <UseBar limit={limit} /> },
          {
            title: "Used",
            wide: true,
            cell: (limit) => <span class="nowrap">{describeUse(limit)}</span>,
          },
          { title: "Headroom", cell: (limit) => <Left limit={limit} /> },
          {
            title: "Bound by",
            cell: ({ quota }) => (
              <>
                <QuotaLink of={quota} />
                {quota.audit && <span class="muted"> (audit)</span>}
              </>
            ),
          },
        ]}
      />
    </Card>
  );
}

function Details({ usage: { namespace, ancestors } }: { usage: GetUsageResponse }) {
  const path = ancestors.map((name, at) => (
    <Fragment key={name}>
      {at > 0 && " › "}
      <NamespaceLink name={name} />
    </Fragment>
  ));
  const amounts = (of: Record<string, string> = {}) =>
    (listAmounts(of) || "Nothing").split(", ").map((each) => <div key={each}>{each}</div>);
  return (
    <Card title="Details">
      <Facts
        of={{
          Under: path.length > 0 ? <p>{path}</p> : "Nothing: it is a root",
          Children: namespace?.childCount || "None",
          "Uses itself": amounts(namespace?.used),
        }}
      />
    </Card>
  );
}

/** What must end before the namespace can grow. */
function Exhausted({ binding }: { binding: readonly Limit[] }) {
  const full = binding.filter(({ left, quota }) => left === 0n && !quota.audit);
  const refs = [...new Set(full.map(({ quota }) => `quota/${quota.namespace}/${quota.name}`))];
  if (refs.length === 0) return null;
  return (
    <Card title="Why it cannot grow">
      <div class="stack">
        {refs.map((ref) => (
          <Why key={ref} of={ref} />
        ))}
      </div>
    </Card>
  );
}
