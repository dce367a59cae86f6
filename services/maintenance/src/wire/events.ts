import { MaintenanceEvent } from "@paddock/api/maintenance";
import type { NewEvent } from "@paddock/events";
import { PADDOCK } from "@paddock/runtime/cause";
import { NODE_STATES } from "./enums.ts";
import {
  budgetMessage,
  corruptionAlert,
  freezeMessage,
  massFailureAlert,
  slotMessage,
} from "./fleet.ts";
import { durationOf, holdMessage, requestMessage } from "./requests.ts";
import { type News, summaryOf } from "./summaries.ts";

export const EVENT_PREFIX = "paddock.maintenance.v1.";

type Entities = Partial<MaintenanceEvent> & { readonly subject: string };

/** `node` and `request` are what history finds it by, and are empty where it concerns none. */
export function encodeEvent(change: News): NewEvent & { node: string; request: string } {
  const { caller, trace } = "cause" in change ? change.cause : PADDOCK;
  const entities = entitiesOf(change);
  const event = MaintenanceEvent.create({ caller, summary: summaryOf(change), ...entities });
  return {
    type: `${EVENT_PREFIX}${change.kind}.${change.kind === "hold" ? change.hold.phase : change.verb}`,
    subject: entities.subject,
    body: MaintenanceEvent.toJSON(event),
    trace,
    node: event.node,
    request: event.request?.id ?? "",
  };
}

function entitiesOf(change: News): Entities {
  switch (change.kind) {
    case "request":
      return {
        subject: change.request.id,
        request: requestMessage(change.request, change.progress),
      };
    case "hold": {
      const { hold, request, progress } = change;
      return about(hold.node, {
        hold: holdMessage(hold),
        request: requestMessage(request, progress),
      });
    }
    case "node": {
      if (change.verb === "corrupt") {
        const alert = corruptionAlert(change.node, change.message);
        return about(change.node, { alert });
      }
      const { profile, from, to, tookMs } = change;
      const [previous, current] = [NODE_STATES[from], NODE_STATES[to]];
      const transition = { profile, previous, current, duration: durationOf(tookMs) };
      return about(change.node, { transition });
    }
    case "slot": {
      const { slot, tookMs } = change;
      const endMs = tookMs === undefined ? undefined : slot.takenAtMs + tookMs;
      return about(change.node, { slot: slotMessage(slot, endMs) });
    }
    case "drain": {
      const { slot, tookMs, blocker } = change;
      const drain = { duration: durationOf(tookMs), blocker };
      return about(change.node, { slot: slotMessage(slot), drain });
    }
    case "budget":
      return { subject: change.budget.name, budget: budgetMessage(change.budget) };
    case "fleet":
      if ("freeze" in change) return { subject: "fleet", freeze: freezeMessage(change.freeze) };
      if (change.verb === "recovered") return { subject: "fleet" };
      return { subject: "fleet", alert: massFailureAlert(change.massFailure) };
  }
}

function about(node: string, entities: Partial<MaintenanceEvent>): Entities {
  return { subject: node, node, ...entities };
}
