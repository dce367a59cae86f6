import type { CheckResult, Node, NodeProfile } from "@paddock/api/maintenance";
import { describeCordon } from "@paddock/words/maintenance";
import { api, useQuery } from "../../api/index.ts";
import { hrefWith } from "../../router.ts";
import {
  Badge,
  Drawer,
  Facts,
  Loaded,
  Notice,
  Ref,
  Section,
  sentence,
  Time,
  Why,
} from "../../ui/index.ts";
import { History } from "./history.tsx";
import { HoldBadge, NodeBadge, nodeWord, remarkOnHold } from "./marks.tsx";

export function NodeDrawer({ name }: { name: string }) {
  // Its checks look at the time and at the cluster, which send no event.
  const query = useQuery((signal) => api.maintenance.explainNode({ name }, { signal }), [name], {
    watch: ["maintenance"],
    when: (live) => live.service === "maintenance" && [name, ""].includes(live.event?.node ?? ""),
    everyMs: 10_000,
  });
  const shown = query.data?.node;
  return (
    <Drawer
      title={
        <>
          {name} {shown && <NodeBadge node={shown} />}
        </>
      }
      closeHref={hrefWith({ node: undefined })}
    >
      <Loaded query={query}>{({ node }) => node && <Details node={node} />}</Loaded>
    </Drawer>
  );
}

function Details({ node }: { node: Node }) {
  const { name, ready, slot, problem, holds, profiles, blockers } = node;
  return (
    <>
      {problem && <Notice tone="bad">{sentence(problem)}</Notice>}
      <Facts
        of={{
          Ready: ready ? "Yes" : "No",
          Cordoned: sentence(describeCordon(node)),
          "Out of service for": slot && <Time of={slot.startTime} as="span" />,
          "In the fleet": <Ref to={`node/${name}`} />,
        }}
      />
      {(blockers.length > 0 || holds.length > 0) && (
        <Section title="What it waits for">
          <Why of={`node/${name}`} />
        </Section>
      )}
      {holds.length > 0 && (
        <Section title="Rollouts">
          {holds.map((hold) => (
            <div key={hold.request}>
              <div class="row">
                <HoldBadge phase={hold.phase} />
                <Ref to={`request/${hold.request}`} />
                <span class="muted">
                  for <Time of={hold.phases.at(-1)?.startTime} as="span" />
                </span>
              </div>
              <p class="muted prose">{remarkOnHold(hold)}</p>
            </div>
          ))}
        </Section>
      )}
      <Section title="Checks">
        {profiles.length === 0 && (
          <p class="muted">
            It has no profile, and so no checks. The label{" "}
            <code>cloud.sap/maintenance-profile</code> gives it one.
          </p>
        )}
        {profiles.map((profile) => (
          <Profile key={profile.name} profile={profile} />
        ))}
      </Section>
      <Section title="History">
        <History node={name} />
      </Section>
    </>
  );
}

function Profile({
  profile: { name, state, transitionTime, transitions },
}: {
  profile: NodeProfile;
}) {
  return (
    <>
      <p>
        In the profile <strong>{name}</strong> it is{" "}
        {nodeWord(state).replace(/^maintenance required$/, "waiting for maintenance")}
        {transitionTime && (
          <>
            , since <Time of={transitionTime} />
          </>
        )}
        .
      </p>
      {transitions.map(({ next, expression, passed, checks }, at) => (
        <div key={at} class="transition">
          <p class="row">
            <span>
              To <strong>{nodeWord(next)}</strong> when <code>{expression}</code>
            </span>
            <Badge tone={passed ? "good" : "neutral"}>{passed ? "Goes ahead" : "Not now"}</Badge>
          </p>
          <ul>
            {checks.map((check, index) => (
              <li key={index}>
                <CheckBadge check={check} />
                <span>
                  {check.name}{" "}
                  <span class="muted">
                    ({check.type}): {check.message}
                  </span>
                </span>
              </li>
            ))}
          </ul>
        </div>
      ))}
    </>
  );
}

function CheckBadge({ check: { passed, errored } }: { check: CheckResult }) {
  if (errored)
    return (
      <Badge tone="bad" icon="alert">
        Error
      </Badge>
    );
  return passed ? (
    <Badge tone="good" icon="check">
      True
    </Badge>
  ) : (
    <Badge icon="close">False</Badge>
  );
}
