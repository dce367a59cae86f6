import { useRef } from "preact/hooks";
import { DEFINITIONS, type JsonMethod } from "../../../src/protocol.ts";
import { hasSpans, traceLink } from "../../api/index.ts";
import { hrefWith, useParam } from "../../router.ts";
import { Drawer, Facts, Icon, Loading, Notice, Section, Time } from "../../ui/index.ts";
import type { Entry } from "./entry.ts";
import { Subject } from "./marks.tsx";
import { Waterfall } from "./waterfall.tsx";

export function EventDrawer({
  entry: listed,
  loading,
}: {
  entry: Entry | undefined;
  loading: boolean;
}) {
  // It stays open when newer events push it out of the feed.
  const opened = useRef(listed);
  const entry = (opened.current ??= listed);
  const [linkedTrace] = useParam("trace");
  return (
    <Drawer
      title={entry?.type ?? "Event"}
      closeHref={hrefWith({ event: undefined, trace: undefined })}
    >
      {entry ? (
        <Facts
          of={{
            Subject: <Subject entry={entry} />,
            Details: entry.details,
            By: entry.caller,
            Time: (
              <>
                {entry.metadata.time?.toISOString()}{" "}
                <span class="muted">
                  (<Time of={entry.metadata.time} />)
                </span>
              </>
            ),
            Type: <code>{entry.metadata.type}</code>,
            ID: <code>{entry.metadata.id}</code>,
          }}
        />
      ) : loading ? (
        <Loading />
      ) : (
        <Notice tone="neutral">This event is no longer among the recent ones.</Notice>
      )}
      <Section title="Trace">
        <Trace id={entry?.traceId ?? linkedTrace} />
      </Section>
      {entry && (
        <Section title="Body">
          <pre>{bodyOf(entry)}</pre>
        </Section>
      )}
    </Drawer>
  );
}

function Trace({ id }: { id: string }) {
  if (id === "") return <p class="muted">No traced call caused it.</p>;
  const link = traceLink(id);
  return (
    <>
      <code class="muted prose">{id}</code>
      {hasSpans() ? (
        <Waterfall traceId={id} />
      ) : link ? (
        <div>
          <a class="button" href={link} target="_blank" rel="noreferrer">
            Open the trace <Icon name="external" size={14} />
          </a>
        </div>
      ) : (
        <p class="muted">
          To open it in your trace viewer, start the console with <code>--console-trace-link</code>.
        </p>
      )}
    </>
  );
}

/** As it is on NATS, which leaves out what is not set. */
function bodyOf({ service, body }: Entry): string {
  const { responseType }: JsonMethod = DEFINITIONS[service].methods.watch;
  const { event } = responseType.toJSON(responseType.create({ event: body })) as { event: unknown };
  return JSON.stringify(event, undefined, 2);
}
