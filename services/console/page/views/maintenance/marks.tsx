import type {
  Hold,
  HoldPhase,
  Node,
  NodeState,
  Progress,
  RequestState,
} from "@paddock/api/maintenance";
import { enumInWords } from "@paddock/words";
import { describeHold } from "@paddock/words/maintenance";
import { hrefWith } from "../../router.ts";
import { Badge, Bar, sentence, type Tone } from "../../ui/index.ts";

const REQUEST_TONES: Partial<Record<RequestState, Tone>> = {
  REQUEST_STATE_UNAPPROVED: "warn",
  REQUEST_STATE_RUNNING: "info",
  REQUEST_STATE_SOAKING: "info",
  REQUEST_STATE_PAUSED: "warn",
  REQUEST_STATE_SUCCEEDED: "good",
  REQUEST_STATE_FAILED: "bad",
};

const HOLD_TONES: Partial<Record<HoldPhase, Tone>> = {
  HOLD_PHASE_WAITING: "warn",
  HOLD_PHASE_DRAINING: "info",
  HOLD_PHASE_DRAINED: "info",
  HOLD_PHASE_VERIFYING: "info",
  HOLD_PHASE_RETURNING: "info",
  HOLD_PHASE_QUARANTINED: "bad",
  HOLD_PHASE_FAILED: "bad",
  HOLD_PHASE_SUCCEEDED: "good",
};

const NODE_TONES: Partial<Record<NodeState, Tone>> = {
  NODE_STATE_OPERATIONAL: "good",
  NODE_STATE_MAINTENANCE_REQUIRED: "warn",
  NODE_STATE_IN_MAINTENANCE: "info",
};

export function requestWord(state: RequestState): string {
  return state === "REQUEST_STATE_UNAPPROVED"
    ? "needs approval"
    : enumInWords(state, "REQUEST_STATE");
}

export const holdWord = (phase: HoldPhase): string => enumInWords(phase, "HOLD_PHASE");
export const nodeWord = (state: NodeState): string => enumInWords(state, "NODE_STATE");

export function RequestBadge({ state }: { state: RequestState }) {
  return <Badge tone={REQUEST_TONES[state]}>{sentence(requestWord(state))}</Badge>;
}

export function HoldBadge({ phase }: { phase: HoldPhase }) {
  return <Badge tone={HOLD_TONES[phase]}>{sentence(holdWord(phase))}</Badge>;
}

/** A node that a rollout waits for, or that is down, is still operational to the service. */
export function statusOf({ state, holds: [hold], ready, cordoned }: Node): {
  word: string;
  tone?: Tone;
} {
  const isOperational = state === "NODE_STATE_OPERATIONAL";
  if (hold && (isOperational || hold.phase !== "HOLD_PHASE_QUEUED"))
    return { word: holdWord(hold.phase), tone: HOLD_TONES[hold.phase] };
  if (isOperational && !ready) return { word: "not ready", tone: "bad" };
  if (isOperational && cordoned) return { word: "cordoned", tone: "warn" };
  return { word: nodeWord(state), tone: NODE_TONES[state] };
}

export function NodeBadge({ node }: { node: Node }) {
  const { word, tone } = statusOf(node);
  return <Badge tone={tone}>{sentence(word)}</Badge>;
}

/** The service's words for these two name a command, where the page has a button. */
const WAITS: Readonly<Record<string, string>> = {
  APPROVAL: "Its rollout needs approval",
  PAUSED: "Its rollout is paused",
};

export function remarkOnHold(hold: Hold): string {
  const wait = hold.failure ? undefined : WAITS[hold.blocker?.reason ?? ""];
  return wait ?? sentence(describeHold(hold) ?? "");
}

export function NodeLink({ name }: { name: string }) {
  return (
    <a class="nowrap" href={hrefWith({ node: name })}>
      {name}
    </a>
  );
}

export function ProgressBar({ of, legend }: { of: Progress | undefined; legend?: boolean }) {
  if (!of) return null;
  const out = of.draining + of.drained + of.verifying + of.returning;
  return (
    <Bar
      legend={legend}
      segments={[
        { label: "done", value: of.succeeded, tone: "good" },
        { label: "failed", value: of.failed + of.quarantined, tone: "bad", hatched: true },
        { label: "out of service", value: out, tone: "info" },
        { label: "waiting", value: of.waiting, tone: "warn", hatched: true },
        { label: "queued", value: of.queued, tone: "neutral" },
        { label: "cancelled", value: of.cancelled, tone: "neutral", hatched: true },
      ]}
    />
  );
}
