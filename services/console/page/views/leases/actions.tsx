import { durationFromMs } from "@paddock/api/common";
import { notADuration, parseDuration } from "@paddock/runtime/duration";
import { api } from "../../api/index.ts";
import { Action } from "../../ui/index.ts";
import type { LeaseRow } from "./data.ts";

/** Paddock's own leases end with the step or claim that they are for. */
function isUsers({ source }: LeaseRow): boolean {
  return source === "LEASE_SOURCE_GRPC" || source === "LEASE_SOURCE_BOSKOS";
}

export function LeaseActions({ lease }: { lease: LeaseRow }) {
  if (!isUsers(lease) || lease.phase === "LEASE_PHASE_ENDED") return null;
  return (
    <div class="row">
      {lease.phase === "LEASE_PHASE_WAITING" ? (
        <Withdraw {...lease} />
      ) : (
        <>
          <Release {...lease} />
          <Revoke {...lease} />
        </>
      )}
    </div>
  );
}

function Withdraw({ id, owner, what }: LeaseRow) {
  return (
    <Action
      label="Withdraw"
      rpc="leasing.releaseLease"
      question={`Withdraw the request of ${owner}?`}
      done="The request is withdrawn."
      run={() => api.leasing.releaseLease({ id })}
    >
      <p>
        It loses its place in the queue for <strong>{what}</strong>. If it has been granted
        meanwhile, it is released.
      </p>
    </Action>
  );
}

function Release({ id, owner, what }: LeaseRow) {
  return (
    <Action
      label="Release"
      rpc="leasing.releaseLease"
      question={`Release the lease of ${owner}?`}
      done="The lease is released."
      run={({ state }) => api.leasing.releaseLease({ id, state: state?.trim() })}
    >
      <p>
        This gives back <strong>{what}</strong> at once, as if the holder had finished.
      </p>
      <label class="field">
        State to leave it in
        <input name="state" placeholder="Its return state" autocomplete="off" />
      </label>
    </Action>
  );
}

function Revoke({ id, owner, what }: LeaseRow) {
  async function revoke({ notice = "", reason }: Readonly<Record<string, string>>) {
    const noticeMs = parseDuration(notice.trim() || "0s");
    if (noticeMs === undefined) throw new Error(`notice: ${notADuration(notice)}`);
    await api.leasing.revokeLease({ id, reason, notice: durationFromMs(noticeMs) });
  }
  return (
    <Action
      danger
      label="Revoke"
      rpc="leasing.revokeLease"
      question={`Revoke the lease of ${owner}?`}
      done="The lease is revoked, and its holder told."
      run={revoke}
    >
      <p>
        The holder is told why, and loses <strong>{what}</strong> when the notice is over.
      </p>
      <label class="field">
        Notice
        <input name="notice" defaultValue="5m" placeholder="None" autocomplete="off" />
      </label>
      <label class="field">
        Reason
        <input name="reason" autocomplete="off" />
      </label>
    </Action>
  );
}

export function LiftQuarantine({ name }: { name: string }) {
  return (
    <Action
      label="Lift quarantine"
      rpc="leasing.liftQuarantine"
      question={`Lift the quarantine of ${name}?`}
      done={`${name} is being tried again.`}
      run={() => api.leasing.liftQuarantine({ name })}
    >
      <p>The step that failed runs again. If it succeeds, the resource goes to the next in line.</p>
    </Action>
  );
}
