import "./events.css";
import { useState } from "preact/hooks";
import { liveStatus, SERVICE_NAMES } from "../../api/index.ts";
import { hrefWith, useParam } from "../../router.ts";
import { useStore } from "../../store.ts";
import {
  Badge,
  Card,
  Empty,
  Icon,
  Loading,
  NoMatch,
  Notice,
  Page,
  Search,
  sentence,
  Table,
  Tabs,
  Time,
  useSearch,
} from "../../ui/index.ts";
import type { Entry } from "./entry.ts";
import { EventDrawer } from "./event.tsx";
import { KEPT_OF_EACH_SERVICE, useFeed } from "./feed.ts";
import { Subject, toneOf } from "./marks.tsx";

/** `/events`, narrowed by `?service=`. `?event=` and `?trace=` open one. */
export function EventsView() {
  const feed = useFeed();
  const [held, setHeld] = useState<readonly Entry[]>();
  const [service] = useParam("service");
  const [key] = useParam("event");
  const { text, matches } = useSearch();
  const { services, lostAt } = useStore(liveStatus);

  const entries = held ?? feed.entries;
  const found = entries.filter((each) =>
    matches(
      each.service,
      each.type,
      each.metadata.subject,
      each.details,
      each.caller,
      each.traceId,
    ),
  );
  const of = (name: string) => found.filter((each) => name === "" || each.service === name);
  const denied = SERVICE_NAMES.filter((name) => services[name]?.state === "denied");
  const loading = feed.loading > 0 || (!lostAt && Object.keys(services).length === 0);
  const none = loading ? (
    <Loading />
  ) : text ? (
    <NoMatch search={text} />
  ) : (
    <Empty icon="events" title="Nothing has happened yet" command="paddock lease acquire TYPE">
      Each change in a service appears here as it is made.
    </Empty>
  );
  const tools = (
    <>
      <Search label="Search events" />
      <button class="button" onClick={() => setHeld(held ? undefined : feed.entries)}>
        <Icon name={held ? "play" : "pause"} size={14} />
        {held ? "Resume" : "Pause"}
      </button>
    </>
  );
  return (
    <Page
      title="Events"
      status={held && <Paused held={held} latest={feed.entries} />}
      tools={tools}
    >
      <Tabs
        label="Services"
        tabs={["", ...SERVICE_NAMES].map((name) => ({
          title: sentence(name) || "All",
          href: hrefWith({ service: name }),
          current: name === service,
          count: of(name).length,
        }))}
      />
      {denied.length > 0 && (
        <Notice tone="neutral">Your role may not watch {denied.join(" or ")}.</Notice>
      )}
      <Card flush>
        <div class="events">
          <Table
            label="Events"
            rows={of(service)}
            keyOf={(entry) => entry.key}
            empty={none}
            columns={[
              {
                title: "Time",
                width: "84px",
                cell: ({ metadata }) => (
                  <span class="muted">
                    <Time of={metadata.time} as="clock" />
                  </span>
                ),
              },
              { title: "Event", cell: (entry) => <EventLink entry={entry} /> },
              {
                title: "Service",
                width: "104px",
                wide: true,
                cell: (entry) => <span class="muted">{entry.service}</span>,
              },
              {
                title: "Subject",
                width: "26%",
                wide: true,
                cell: (entry) => <Subject entry={entry} />,
              },
              {
                title: "Details",
                width: "28%",
                wide: true,
                cell: ({ details }) => (
                  <span class="truncate" title={details}>
                    {details}
                  </span>
                ),
              },
              {
                title: "By",
                width: "96px",
                wide: true,
                cell: ({ caller }) => <span class="truncate muted">{caller}</span>,
              },
            ]}
          />
        </div>
      </Card>
      <p class="muted small">
        The latest {KEPT_OF_EACH_SERVICE} events of each service are kept here.{" "}
        <code>paddock events --from-start</code> has the rest.
      </p>
      {key && (
        <EventDrawer key={key} entry={entries.find((each) => each.key === key)} loading={loading} />
      )}
    </Page>
  );
}

function Paused({ held, latest }: { held: readonly Entry[]; latest: readonly Entry[] }) {
  const seen = new Set(held.map(({ key }) => key));
  const count = latest.filter(({ key }) => !seen.has(key)).length;
  return (
    <Badge tone="warn" icon="pause">
      Paused{count > 0 && `, ${count.toLocaleString("en")} new`}
    </Badge>
  );
}

function EventLink({ entry: { key, type, traceId, details, metadata } }: { entry: Entry }) {
  return (
    <>
      <a
        class="event-type"
        data-tone={toneOf(type)}
        href={hrefWith({ event: key, trace: traceId })}
      >
        {type}
      </a>
      <span class="event-details truncate muted small">{details || metadata.subject}</span>
    </>
  );
}
