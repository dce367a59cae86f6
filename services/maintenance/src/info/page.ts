// The status page: counts by profile and state, each node's checks, and a table of labels.
import { STATES } from "../domain/config.ts";
import type { Explanation, ProfileReport } from "../domain/explanation.ts";

const STYLE = `
body { font: 15px/1.5 system-ui, sans-serif; margin: 2rem auto; max-width: 70rem; padding: 0 1rem }
table { border-collapse: collapse; margin: .5rem 0 1rem }
th, td { border-bottom: 1px solid #8884; padding: .2rem 1.5rem .2rem 0; text-align: left }
summary { cursor: pointer }
details[open] { margin-bottom: 1rem }
details > :not(summary) { margin-left: 1.2rem }`;

/** Text that needs no more escaping. */
class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Content = string | number | Markup | readonly Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (typeof content === "object") return content.map(render).join("");
  return String(content).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

function tag(name: string, ...content: Content[]): Markup {
  return new Markup(`<${name}>${render(content)}</${name}>`);
}

function table(header: readonly string[], rows: readonly (readonly Content[])[]): Markup {
  const line = (cell: string, cells: readonly Content[]) =>
    tag("tr", ...cells.map((each) => tag(cell, each)));
  return tag(
    "table",
    line("th", header),
    rows.map((row) => line("td", row)),
  );
}

export function statusPage(nodes: readonly Explanation[], labelFilter: readonly string[]): string {
  const labelRows = nodes.map(({ status: { node, labels } }) => [
    node,
    ...labelFilter.map((key) => (Object.hasOwn(labels, key) ? (labels[key] ?? "") : "")),
  ]);
  const body = [
    tag("h1", "Node maintenance"),
    [tag("h2", "Profiles"), counts(nodes)],
    [tag("h2", "Nodes"), nodes.map(nodeSection)],
    labelFilter.length > 0 ? [tag("h2", "Labels"), table(["Node", ...labelFilter], labelRows)] : [],
  ];
  return `<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<title>Node maintenance</title><style>${STYLE}</style>${render(body)}</html>\n`;
}

function counts(nodes: readonly Explanation[]): Markup {
  const profiles = nodes.flatMap(({ status }) => status.profiles);
  const names = [...new Set(profiles.map(({ name }) => name))].sort();
  if (names.length === 0) return tag("p", "No node has a profile.");
  const rows = names.map((name) => [
    name,
    ...STATES.map(
      (state) => profiles.filter((one) => one.name === name && one.state === state).length,
    ),
  ]);
  return table(["Profile", ...STATES], rows);
}

function nodeSection({ status, profiles, blockers }: Explanation): Markup {
  return tag(
    "details",
    tag("summary", tag("b", status.node), ` ${status.state}`),
    status.corruption === undefined ? [] : tag("p", `Corrupt annotation: ${status.corruption}`),
    blockers.length > 0
      ? tag(
          "ul",
          blockers.map(({ message }) => tag("li", message)),
        )
      : [],
    profiles.map(profileSection),
  );
}

function profileSection({ name, state, error, transitions }: ProfileReport): Content {
  const rows = transitions.flatMap(({ target, chain }) =>
    chain.results.map(({ check, verdict }) => [
      target,
      tag("code", chain.chain.expression),
      `${check.name} (${check.type})`,
      verdict.error ? "error" : verdict.passed ? "true" : "false",
      verdict.reason,
    ]),
  );
  return [
    tag("p", "Profile ", tag("b", name), ` is ${state}.`, error ? ` ${error}` : ""),
    rows.length > 0 ? table(["To", "When", "Check", "Result", "Found"], rows) : [],
  ];
}
