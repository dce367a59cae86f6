import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { api, useQuery } from "../../api/index.ts";
import { Card, Empty, Loaded, Page, Search, Stat, Stats } from "../../ui/index.ts";
import { Denials } from "./denials.tsx";
import { type Branch, branchesOf, pressureOn } from "./limits.ts";
import { QUOTA_CHANGES } from "./marks.tsx";
import { Tree } from "./tree.tsx";

async function load(signal: AbortSignal): Promise<Branch[]> {
  const all = pages(api.quota.listNamespaces, { pageSize: PAGE_SIZE }, { signal });
  return branchesOf(await collect(all, (page) => page.namespaces));
}

export function Overview() {
  const query = useQuery(load, [], QUOTA_CHANGES);
  return (
    <Page title="Quota" tools={<Search label="Search namespaces and denials" />}>
      <Loaded query={query}>
        {(branches) => (
          <>
            {branches.length > 0 && <Figures branches={branches} />}
            <Card title="Tree" flush>
              {branches.length > 0 ? (
                <Tree branches={branches} />
              ) : (
                <Empty
                  icon="quota"
                  title="No quotas yet"
                  command="paddock quota set NAMESPACE pods=50 requests.cpu=100"
                >
                  A quota limits what a namespace and all its descendants hold together.
                </Empty>
              )}
            </Card>
            <Denials />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Figures({ branches }: { branches: readonly Branch[] }) {
  const pressures = branches.flatMap(({ own }) =>
    own.filter(({ quota }) => !quota.audit).map(pressureOn),
  );
  const count = (pressure: string) => pressures.filter((each) => each === pressure).length;
  const [full, nearly] = [count("full"), count("nearly full")];
  return (
    <Stats>
      <Stat label="Namespaces" value={branches.length} />
      <Stat label="Quotas" value={branches.flatMap(({ namespace }) => namespace.quotas).length} />
      <Stat label="Limits nearly full" value={nearly} tone={nearly > 0 ? "warn" : undefined} />
      <Stat label="Limits full" value={full} tone={full > 0 ? "bad" : undefined} />
    </Stats>
  );
}
