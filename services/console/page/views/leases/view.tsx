import "./leases.css";
import type { GetFleetResponse, TypeStatus } from "@paddock/api/leasing";
import { href, hrefWith, useRoute } from "../../router.ts";
import {
  Badge,
  Card,
  Empty,
  Loaded,
  Notice,
  Page,
  Ref,
  Search,
  Stat,
  Stats,
  Tabs,
  Time,
} from "../../ui/index.ts";
import { useTypes } from "./data.ts";
import { LeaseDetails, ResourceDetails } from "./details.tsx";
import { Holders, Queue, Resources } from "./lists.tsx";
import { countsOf } from "./states.tsx";
import { Timeline } from "./timeline.tsx";
import { Types } from "./types.tsx";
import { WaitTimes } from "./wait-times.tsx";
import { warningsOf } from "./warnings.ts";

const TABS = [
  { name: "", title: "Holders", Content: Holders },
  { name: "resources", title: "Resources", Content: Resources },
  { name: "timeline", title: "Timeline", Content: Timeline },
  { name: "waits", title: "Wait times", Content: WaitTimes },
] as const;

/** `/leases` is every type, and `/leases/TYPE` is one. */
export function LeasesView() {
  const {
    path: [type = ""],
    params,
  } = useRoute();
  const types = useTypes();
  const status = types.data?.statuses.find((each) => each.type === type);
  const [lease, resource] = [params.get("lease"), params.get("resource")];
  return (
    <Page
      title={type || "Leases"}
      parent={type ? { title: "Leases", href: href(["leases"]) } : undefined}
      status={status && <Origin {...status} />}
      tools={<Search label="Search owners, resources, types" />}
    >
      <Loaded query={types}>{(data) => <Contents key={type} type={type} fleet={data} />}</Loaded>
      {lease && <LeaseDetails key={lease} id={lease} />}
      {resource && <ResourceDetails key={resource} name={resource} />}
    </Page>
  );
}

function Origin({ dynamic, pool }: TypeStatus) {
  if (pool)
    return (
      <span class="muted">
        the nodes of pool{" "}
        <Ref to={`pool/${pool}`}>
          <u>{pool}</u>
        </Ref>
      </span>
    );
  return dynamic ? <Badge>dynamic</Badge> : null;
}

function Contents({
  type,
  fleet,
}: {
  type: string;
  fleet: GetFleetResponse & { statuses: TypeStatus[] };
}) {
  const { params } = useRoute();
  const shown = fleet.statuses.filter((each) => type === "" || each.type === type);
  const { Content, name: tab } = TABS.find(({ name }) => name === params.get("tab")) ?? TABS[0];
  const warnings = warningsOf(fleet).map((text) => (
    <Notice key={text} tone="warn">
      {text}
    </Notice>
  ));
  if (shown.length === 0)
    return (
      <>
        {warnings}
        <NoTypes type={type} />
      </>
    );

  const { total, held, free, quarantined, waiting, waitingSince } = countsOf(shown);
  return (
    <>
      {warnings}
      <Stats>
        <Stat label="Resources" value={total} />
        <Stat
          label="Held"
          value={held}
          note={total > 0 && `${Math.floor((100 * held) / total)}%`}
        />
        <Stat label="Free" value={free} />
        <Stat
          label="Waiting"
          value={waiting}
          note={
            waitingSince && (
              <>
                longest <Time of={waitingSince} as="span" />
              </>
            )
          }
        />
        <Stat label="Quarantined" value={quarantined} tone={quarantined > 0 ? "bad" : undefined} />
      </Stats>
      {type === "" && <Types types={shown} />}
      <Queue type={type} />
      <Tabs
        label="Lists"
        tabs={TABS.map(({ name, title }) => ({
          title,
          href: hrefWith({ tab: name }),
          current: name === tab,
        }))}
      />
      <Content type={type} />
    </>
  );
}

function NoTypes({ type }: { type: string }) {
  return (
    <Card>
      {type ? (
        <Empty icon="search" title={`There is no type “${type}”`}>
          See <a href="/leases">the types that there are</a>.
        </Empty>
      ) : (
        <Empty
          icon="leases"
          title="Nothing to lease yet"
          command="paddock serve leasing --leasing-config boskos.yaml"
        >
          List your resources in a config file. One from Boskos works as it is.
        </Empty>
      )}
    </Card>
  );
}
