import type { MaintenanceRequest } from "@paddock/api/maintenance";
import { plural } from "@paddock/words";
import { describePace } from "@paddock/words/maintenance";
import { api } from "../../api/index.ts";
import { Action, Facts } from "../../ui/index.ts";

interface RequestProps {
  request: MaintenanceRequest;
}

export function FleetAction({ frozen }: { frozen: boolean }) {
  return frozen ? (
    <Action
      label="Resume fleet"
      rpc="maintenance.resumeFleet"
      question="End the freeze?"
      done="The freeze has ended."
      run={() => api.maintenance.resumeFleet()}
    >
      <p>Nodes that wait will start to leave service at once, within their budgets.</p>
    </Action>
  ) : (
    <Action
      label="Freeze fleet"
      rpc="maintenance.freezeFleet"
      question="Freeze the fleet?"
      done="The fleet is frozen."
      run={({ reason }) => api.maintenance.freezeFleet({ reason })}
    >
      <p>No node will leave service, for any rollout or profile. Those that are out will return.</p>
      <ReasonField />
    </Action>
  );
}

/** All that can be done to a request in its present state. */
export function RequestActions({ request }: RequestProps) {
  const { state, endTime } = request;
  if (endTime || state === "REQUEST_STATE_CANCELLING") return null;
  return (
    <>
      {state === "REQUEST_STATE_UNAPPROVED" ? (
        <Approve request={request} />
      ) : state === "REQUEST_STATE_PAUSED" ? (
        <Resume request={request} />
      ) : (
        <Pause request={request} />
      )}
      <Cancel request={request} />
    </>
  );
}

function Approve({ request }: RequestProps) {
  return (
    <Action
      label="Approve"
      rpc="maintenance.approveRequest"
      question="Approve this rollout?"
      done="The rollout is approved."
      run={() => api.maintenance.approveRequest({ id: request.id })}
    >
      <Subject request={request} />
      <p>Its nodes will be cordoned and drained as soon as the budgets allow.</p>
      {request.drain?.revokeAfter && <p>It may revoke the leases on them.</p>}
      {request.drain?.onTimeout === "TIMEOUT_ACTION_FORCE" && (
        <p>It may delete pods in spite of their disruption budgets.</p>
      )}
    </Action>
  );
}

function Pause({ request }: RequestProps) {
  return (
    <Action
      label="Pause"
      rpc="maintenance.pauseRequest"
      question="Pause this rollout?"
      done="The rollout is paused."
      run={({ reason }) => api.maintenance.pauseRequest({ id: request.id, reason })}
    >
      <Subject request={request} />
      <p>No further node will start. Those that have started go on.</p>
      <ReasonField />
    </Action>
  );
}

function Resume({ request }: RequestProps) {
  const { id, progress } = request;
  const failures = (progress?.failed ?? 0) + (progress?.quarantined ?? 0);
  return (
    <Action
      label="Resume"
      rpc="maintenance.resumeRequest"
      question="Resume this rollout?"
      done="The rollout is running again."
      run={({ skip }) => api.maintenance.resumeRequest({ id, skipFailed: skip !== undefined })}
    >
      <Subject request={request} />
      {failures > 0 && (
        <label class="row">
          <input type="checkbox" name="skip" />
          Do not try its {plural(failures, "failed node")} again
        </label>
      )}
    </Action>
  );
}

function Cancel({ request }: RequestProps) {
  return (
    <Action
      danger
      label="Cancel"
      rpc="maintenance.cancelRequest"
      question="Cancel this rollout?"
      done="The rollout is cancelled."
      run={() => api.maintenance.cancelRequest({ id: request.id })}
    >
      <Subject request={request} />
      <p>
        Evictions stop and its nodes return to service, quarantined ones too. A node in the hands of
        a worker stays out until that reports.
      </p>
    </Action>
  );
}

function Subject({ request }: RequestProps) {
  return (
    <Facts of={{ Rollout: request.reason, Owner: request.owner, Pace: describePace(request) }} />
  );
}

function ReasonField() {
  return (
    <label class="field">
      Reason
      <input name="reason" maxLength={1000} autocomplete="off" />
    </label>
  );
}
