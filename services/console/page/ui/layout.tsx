import "./layout.css";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Tone } from "./marks.tsx";

interface PageProps {
  title: string;
  /** The page above this one. */
  parent?: { title: string; href: string };
  /** Beside the title, such as a badge. */
  status?: ComponentChildren;
  /** At the right: the search, and actions. */
  tools?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ title, parent, status, tools, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Paddock`;
  }, [title]);
  return (
    <div class="page stack">
      <header class="page-head">
        <div class="row">
          {parent && (
            <span class="page-parent">
              <a href={parent.href}>{parent.title}</a>
            </span>
          )}
          <h1>{title}</h1>
          {status}
        </div>
        <div class="row page-tools">{tools}</div>
      </header>
      {children}
    </div>
  );
}

interface CardProps {
  title?: ComponentChildren;
  /** Quiet words after the title, such as a count. */
  note?: ComponentChildren;
  tools?: ComponentChildren;
  /** No padding, for a table or list that runs to the edges. */
  flush?: boolean;
  children?: ComponentChildren;
}

export function Card({ title, note, tools, flush, children }: CardProps) {
  return (
    <section class="card">
      {title && (
        <header class="card-head">
          <h2>{title}</h2>
          <span class="muted">{note}</span>
          <div class="row card-tools">{tools}</div>
        </header>
      )}
      <div class={flush ? "card-body flush" : "card-body"}>{children}</div>
    </section>
  );
}

/** A strip of headline figures. */
export function Stats({ children }: { children: ComponentChildren }) {
  return <dl class="stats">{children}</dl>;
}

interface StatProps {
  label: string;
  value: string | number;
  note?: ComponentChildren;
  tone?: Tone;
}

export function Stat({ label, value, note, tone }: StatProps) {
  return (
    <div class="stat" data-tone={tone}>
      <dt>{label}</dt>
      <dd>
        <strong>{value.toLocaleString("en")}</strong> <span class="muted small">{note}</span>
      </dd>
    </div>
  );
}

/** Names and values. A pair whose value is empty is left out. */
export function Facts({ of }: { of: Readonly<Record<string, ComponentChildren>> }) {
  const pairs = Object.entries(of).filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {pairs.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export interface Tab {
  readonly title: string;
  readonly href: string;
  readonly current: boolean;
  readonly count?: number;
}

/** Links, since each tab has its own URL. */
export function Tabs({ label, tabs }: { label: string; tabs: readonly Tab[] }) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ title, href, current, count }) => (
        <a key={title} href={href} aria-current={current ? "page" : undefined}>
          {title}
          {count !== undefined && <span class="tab-count">{count.toLocaleString("en")}</span>}
        </a>
      ))}
    </nav>
  );
}
