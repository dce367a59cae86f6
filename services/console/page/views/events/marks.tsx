import { Ref, type Tone } from "../../ui/index.ts";
import type { Entry } from "./entry.ts";

const VERBS: readonly [Tone, RegExp][] = [
  ["bad", /\.(?:failed|failing|quarantined|corrupt|enforced|revoked|expired|overdue)$/],
  ["warn", /\.(?:queued|waiting|blocked|short|reached|audited|frozen|paused|noticed|revoking)$/],
  ["good", /\.(?:granted|succeeded|satisfied|recovered|approved)$/],
];

export function toneOf(type: string): Tone {
  return VERBS.find(([, verbs]) => verbs.test(type))?.[0] ?? "neutral";
}

export function Subject({ entry: { ref, metadata } }: { entry: Entry }) {
  return (
    <Ref to={ref}>
      <span class="event-subject mono" title={metadata.subject}>
        {metadata.subject}
      </span>
    </Ref>
  );
}
