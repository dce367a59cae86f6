import "./why.css";
import { type Explanation, explainRef } from "@paddock/why";
import { api, SERVICE_NAMES, useQuery } from "../api/index.ts";
import { Ref } from "./marks.tsx";
import { Loaded, sentence } from "./states.tsx";

/** The chain that `paddock why` prints for a ref such as `lease/01k2…`, kept current. */
export function Why({ of }: { of: string }) {
  const query = useQuery(async () => (await explainRef(api, of)) ?? null, [of], {
    watch: SERVICE_NAMES,
    everyMs: 10_000,
  });
  return (
    <div class="why">
      <Loaded query={query}>
        {(chain) => (chain ? <Chain of={chain} /> : <p class="muted">There is no {of}.</p>)}
      </Loaded>
    </div>
  );
}

function Chain({ of: { ref, summary, blockers, omitted } }: { of: Explanation }) {
  return (
    <>
      <p>
        <ShortRef to={ref} /> <Prose text={summary} />
      </p>
      {blockers.length > 0 && (
        <ul>
          {blockers.map(({ reason, message, ref: named, because }, at) => (
            <li key={at}>
              <p>
                <strong>
                  <Prose text={sentence(message)} />
                </strong>{" "}
                <code class="muted">{reason}</code>{" "}
                {!because && named !== "" && named !== ref && <ShortRef to={named} />}
              </p>
              {because && <Chain of={because} />}
            </li>
          ))}
          {omitted > 0 && <li class="muted">and {omitted} more</li>}
        </ul>
      )}
    </>
  );
}

/** Only the end of an id is random, and so enough to tell it from others. */
function ShortRef({ to }: { to: string }) {
  return (
    <Ref to={to}>
      <span class="mono" title={to}>
        {to.replace(/\/[\da-f-]{28}([\da-f]{8})$/, "/…$1")}
      </span>
    </Ref>
  );
}

/** Services write for a terminal: a command in backticks, and a ref in full. */
function Prose({ text }: { text: string }) {
  const parts = text.split(/(`[^`]+`|\b(?:lease|request|run)\/[\da-f-]{36})/);
  return (
    <>
      {parts.map((part, at) => {
        if (at % 2 === 0) return part;
        if (part.startsWith("`")) return <code key={at}>{part.slice(1, -1)}</code>;
        return <ShortRef key={at} to={part} />;
      })}
    </>
  );
}
