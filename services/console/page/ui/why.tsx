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
        <Ref to={ref} /> {summary}
      </p>
      {blockers.length > 0 && (
        <ul>
          {blockers.map(({ reason, message, ref: named, because }, at) => (
            <li key={at}>
              <p>
                <strong>{sentence(message)}</strong> <code class="muted">{reason}</code>{" "}
                {!because && named !== "" && named !== ref && <Ref to={named} />}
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
