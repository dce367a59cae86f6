import "./states.css";
import type { ComponentChildren } from "preact";
import type { CallError, Query } from "../api/index.ts";
import { Icon, type IconName } from "./icon.tsx";
import type { Tone } from "./marks.tsx";

interface EmptyProps {
  title: string;
  icon?: IconName;
  /** What to type to change that. */
  command?: string;
  children?: ComponentChildren;
}

/** Nothing to show, and what to do about it. */
export function Empty({ title, icon, command, children }: EmptyProps) {
  return (
    <div class="empty">
      {icon && <Icon name={icon} size={24} />}
      <strong>{title}</strong>
      {children && <p class="muted">{children}</p>}
      {command && <pre>{command}</pre>}
    </div>
  );
}

export function NoMatch({ search, children }: { search: string; children?: ComponentChildren }) {
  return (
    <Empty icon="search" title={`Nothing matches “${search}”`}>
      Try fewer words, or clear the search. {children}
    </Empty>
  );
}

const NOTICE_ICONS = {
  good: "check",
  info: "info",
  warn: "alert",
  bad: "error",
  neutral: "info",
} as const;

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <div class="notice" data-tone={tone}>
      <Icon name={NOTICE_ICONS[tone]} />
      <div>{children}</div>
    </div>
  );
}

/** Services write their messages to follow a colon. */
export function sentence(text: string): string {
  return text.replace(/^[a-z]+(?=[ :,]|$)/, (word) => word.charAt(0).toUpperCase() + word.slice(1));
}

export function Failed({ error }: { error: CallError }) {
  const message = sentence(error.message);
  switch (error.code) {
    case "PERMISSION_DENIED":
      return (
        <Empty icon="lock" title="Your role does not allow this">
          {message}
        </Empty>
      );
    case "UNIMPLEMENTED":
      return (
        <Empty icon="info" title="This service is not running here">
          Add it to <code>paddock serve</code>, or give the console its address.
        </Empty>
      );
    case "UNAVAILABLE":
      return (
        <Empty icon="clock" title="No answer yet; still trying">
          {message}
        </Empty>
      );
    case "NOT_FOUND":
      return (
        <Empty icon="search" title="Not found">
          {message}
        </Empty>
      );
    default:
      return (
        <Empty icon="alert" title="This could not be read">
          {message}
        </Empty>
      );
  }
}

export function Loading() {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

interface LoadedProps<Data> {
  query: Query<Data | undefined>;
  children: (data: Data) => ComponentChildren;
}

/** A query's data; until it has some, that it is loading or why it failed. */
export function Loaded<Data>({ query: { data, error }, children }: LoadedProps<Data>) {
  if (data !== undefined) return <>{children(data)}</>;
  return error ? <Failed error={error} /> : <Loading />;
}
