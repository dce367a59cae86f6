import { describeEnd } from "@paddock/words/leasing";
import { api, useQuery } from "../../api/index.ts";
import { Loaded, Ref, Section, span, Time } from "../../ui/index.ts";
import { isAbout } from "./data.ts";

export function RecentHolders({ resource }: { resource: string }) {
  const query = useQuery(
    (signal) => api.leasing.listHolds({ resource, pageSize: 8 }, { signal }),
    [resource],
    {
      watch: ["leasing"],
      when: (event) => isAbout(resource, event),
    },
  );
  return (
    <Section title="Recent holders">
      <Loaded query={query}>
        {({ holds }) => (
          <ul class="recent-holders">
            {holds.map(({ leaseId, owner, grantTime, endTime, endReason }) => (
              <li key={leaseId}>
                <span class="truncate">
                  <Ref to={`lease/${leaseId}`}>{owner}</Ref>
                </span>
                <span class="muted">
                  {endTime && grantTime
                    ? `${span(endTime.getTime() - grantTime.getTime())}, ${describeEnd(endReason)}`
                    : "holds it now"}
                </span>
                <Time of={grantTime} />
              </li>
            ))}
            {holds.length === 0 && <li class="muted">Nobody has held it.</li>}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
