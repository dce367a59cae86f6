import { useState } from "preact/hooks";
import { Card, Icon, Time, useSearch } from "../../ui/index.ts";
import type { Concern } from "./concerns.ts";

const AT_FIRST = 5;
const MOST = 100;
const ICONS = { bad: "error", warn: "alert", info: "clock" } as const;

/** Absent while it has nothing to say. */
export function Attention({ all }: { all: readonly Concern[] }) {
  const [expanded, setExpanded] = useState(false);
  const { matches } = useSearch();
  const concerns = all.filter(({ title, detail }) => matches(title, detail));
  if (concerns.length === 0) return null;
  const toggle = concerns.length > AT_FIRST && (
    <button class="button quiet" aria-expanded={expanded} onClick={() => setExpanded(!expanded)}>
      {expanded ? "Show fewer" : "Show more"}
    </button>
  );
  return (
    <Card flush title="Needs attention" note={concerns.length} tools={toggle}>
      <ul class="concerns" aria-label="Needs attention">
        {concerns
          .slice(0, expanded ? MOST : AT_FIRST)
          .map(({ tone, title, detail, since, href }) => (
            <li key={href + title + detail} data-tone={tone}>
              <a href={href}>
                <Icon name={ICONS[tone]} />
                <span class="concern-text">
                  <strong>{title}</strong> <span class="muted">{detail}</span>
                </span>
                <span class="muted small">{since && <Time of={since} as="span" />}</span>
                <Icon name="chevron" size={12} />
              </a>
            </li>
          ))}
      </ul>
    </Card>
  );
}
