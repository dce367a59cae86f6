import type { Namespace, Quota } from "@paddock/api/quota";
import { percentOf, short } from "@paddock/words";
import { remarkOn } from "@paddock/words/quota";
import { Badge, Bar, Ref, sentence } from "../../ui/index.ts";
import { type Limit, pressureOn } from "./limits.ts";

const TONES = { full: "bad", "nearly full": "warn" } as const;

/** Pods take and give back their share with no event. */
export const QUOTA_CHANGES = { watch: ["quota"], everyMs: 5000 } as const;

export function NamespaceLink({ name }: { name: string }) {
  return <Ref to={`namespace/${name}`}>{name}</Ref>;
}

export function QuotaLink({ of: { namespace, name } }: { of: Pick<Quota, "namespace" | "name"> }) {
  return <Ref to={`quota/${namespace}/${name}`}>{`${namespace}/${name}`}</Ref>;
}

export function Remark({ on }: { on: Namespace | undefined }) {
  const remark = on && remarkOn(on);
  return remark ? <Badge tone="warn">{sentence(remark)}</Badge> : null;
}

export function describeUse({ resource, used, hard }: Limit): string {
  return `${short(resource, used)} of ${short(resource, hard)}`;
}

export function UseBar({ limit }: { limit: Limit }) {
  const { used, hard, quota } = limit;
  const pressure = pressureOn(limit);
  const tone = pressure ? TONES[pressure] : "info";
  return (
    <div class="metered">
      <Bar
        total={Number(hard)}
        segments={[
          {
            label: "used",
            value: Number(used),
            tone,
            hatched: quota.audit,
            text: describeUse(limit),
          },
        ]}
      />
      <span>{percentOf(used, hard) ?? "–"}</span>
    </div>
  );
}

export function Left({ limit }: { limit: Limit }) {
  const pressure = pressureOn(limit);
  const words = limit.left === 0n ? "None left" : `${short(limit.resource, limit.left)} left`;
  if (!pressure) return <span class="nowrap">{words}</span>;
  return (
    <Badge tone={limit.quota.audit ? "neutral" : TONES[pressure]} icon="alert">
      {words}
    </Badge>
  );
}
