/** A page that says it is generated, since that is the first thing its editor must know. */
export function page(title: string, ...blocks: readonly string[]): string {
  const notice = "<!-- Generated from the source by `npm run generate`. Do not edit. -->";
  return `${[notice, `# ${title}`, ...blocks].filter(Boolean).join("\n\n")}\n`;
}

export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return "";
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replace(/\s*\n\s*/g, " ")).join(" | ")} |`;
  return [head, head.map(() => "---"), ...rows].map(line).join("\n");
}

export const code = (text: string): string => `\`${text}\``;

/** Plain text, as in a comment or in help. Indented blocks and code spans stay as they are. */
export function prose(text: string): string {
  const escaped = (block: string): string =>
    block.replace(/`[^`]*`|[<*]/g, (match) => (match.length === 1 ? `\\${match}` : match));
  return text
    .split("\n\n")
    .map((block) => (block.startsWith("  ") ? `\`\`\`text\n${block}\n\`\`\`` : escaped(block)))
    .join("\n\n");
}

/** The anchor that GitHub gives a heading. */
export function anchor(heading: string): string {
  const slug = heading.toLowerCase().replace(/[^\w -]/g, "");
  return `#${slug.replaceAll(" ", "-")}`;
}
