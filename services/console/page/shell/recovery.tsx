import { api, useQuery } from "../api/index.ts";
import { Action, Notice, Time } from "../ui/index.ts";

/** Over every view, since whatever needs a lease waits until the recovery is over. */
export function Recovery() {
  const { data } = useQuery((signal) => api.leasing.getFleet({}, { signal }), [], {
    watch: ["leasing"],
    when: ({ metadata }) => metadata?.type.includes(".fleet.") ?? false,
  });
  const recovery = data?.recovery;
  if (!recovery) return null;
  return (
    <Notice tone="warn">
      <div class="row">
        <p>
          <strong>Leasing is recovering</strong> from a backup of{" "}
          {recovery.backupTime?.toLocaleString()}. It grants nothing until{" "}
          <Time of={recovery.endTime} as="clock" />, while holders reclaim their leases.
        </p>
        <Action
          danger
          label="Finish recovery"
          rpc="leasing.finishRecovery"
          question="Stop waiting for holders?"
          done="Leasing grants again."
          run={() => api.leasing.finishRecovery({})}
        >
          <p>
            A resource that was leased after the backup, and is not yet reclaimed, may go to someone
            else while its holder still uses it.
          </p>
        </Action>
      </div>
    </Notice>
  );
}
