import { quote } from "@paddock/documents";
import { stateWarning } from "@paddock/leasing/config";
import { note } from "../shared/output.ts";

/** Warns of each state that looks like a slip. Its key says where the user typed it. */
export function warnOfStates(states: Readonly<Record<string, string | undefined>>): void {
  for (const [where, state = ""] of Object.entries(states)) {
    const warning = stateWarning(state);
    if (warning) note(`warning: ${where}: ${quote(state)} ${warning}`);
  }
}
