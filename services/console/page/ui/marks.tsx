import "./marks.css";
import type { ComponentChildren } from "preact";
import { hrefOfRef } from "../router.ts";
import { Icon, type IconName } from "./icon.tsx";

export type Tone = "good" | "info" | "warn" | "bad" | "neutral";

interface BadgeProps {
  tone?: Tone;
  icon?: IconName;
  children: ComponentChildren;
}

export function Badge({ tone = "neutral", icon, children }: BadgeProps) {
  return (
    <span class="badge" data-tone={tone}>
      {icon && <Icon name={icon} size={12} />}
      {children}
    </span>
  );
}

export interface Segment {
  readonly label: string;
  readonly value: number;
  readonly tone: Tone;
  /** Tells it from a neighbour by more than colour. */
  readonly hatched?: boolean;
  /** The value in words, such as "12 GiB". Default: the number. */
  readonly text?: string;
}

interface BarProps {
  segments: readonly Segment[];
  /** The whole bar. Default: the segments' sum. */
  total?: number;
  /** Names each segment under the bar. Without it, put the figures beside the bar. */
  legend?: boolean;
}

export function Bar({ segments, total = 0, legend }: BarProps) {
  const shown = segments.filter(({ value }) => value > 0);
  const sum = shown.reduce((all, { value }) => all + value, 0);
  const textOf = ({ text, value }: Segment) => text ?? value.toLocaleString("en");
  const words = shown.map((each) => `${textOf(each)} ${each.label}`).join(", ") || "none";
  return (
    <div class="bar">
      <div class="bar-track" role="img" aria-label={words} title={words}>
        {shown.map(({ label, value, tone, hatched }) => (
          <span
            key={label}
            class={hatched ? "fill hatched" : "fill"}
            data-tone={tone}
            style={{ width: `${(100 * value) / Math.max(sum, total)}%` }}
          />
        ))}
      </div>
      {legend && (
        <ul class="bar-legend">
          {shown.map((each) => (
            <li key={each.label}>
              <span class={each.hatched ? "fill hatched" : "fill"} data-tone={each.tone} />
              <strong>{textOf(each)}</strong> {each.label}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

/** A ref such as `lease/01k2…`, as a link if a view shows its kind. */
export function Ref({ to, children }: { to: string; children?: ComponentChildren }) {
  const href = hrefOfRef(to);
  const text = children ?? <span class="mono">{to}</span>;
  return href ? <a href={href}>{text}</a> : <span>{text}</span>;
}

export function Labels({ of }: { of: Readonly<Record<string, string>> }) {
  return (
    <ul class="labels">
      {Object.entries(of).map(([key, value]) => (
        <li key={key}>{value === "" ? key : `${key}=${value}`}</li>
      ))}
    </ul>
  );
}
