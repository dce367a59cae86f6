import type { Explanation } from "@paddock/why";
import { printable } from "../shared/output.ts";

export function draw({ ref, summary, blockers, omitted }: Explanation): string[] {
  const branches = blockers.map(({ reason, message, ref: named, because }) => {
    const mention = !because && named !== "" && named !== ref ? `, ${named}` : "";
    return [printable(`${message} [${reason}${mention}]`), ...(because ? draw(because) : [])];
  });
  if (omitted > 0) branches.push([`and ${omitted} more`]);
  const lines = branches.flatMap((branch, at) => {
    const [first, rest] = at === branches.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
    return branch.map((line, index) => (index === 0 ? first : rest) + line);
  });
  return [printable(`${ref} ${summary}`), ...lines];
}
