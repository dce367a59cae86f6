import { eventId } from "@paddock/events";
import { matchesSelector } from "@paddock/resources";
import { causeOf, readPage, requireIdentity, takePage } from "@paddock/runtime";
import type { Blocker } from "@paddock/runtime/cause";
import { writeOptionsOf } from "@paddock/store";
import { freezeFleet, resumeFleet } from "../domain/controls.ts";
import type { NodeStatus } from "../domain/explanation.ts";
import { nodeNotFound } from "../domain/requests/refusals.ts";
import type { Inspector } from "../reconciler/inspector.ts";
import { corruptionAlert, freezeMessage, massFailureAlert } from "../wire/fleet.ts";
import { explained, nodeMessage } from "../wire/nodes.ts";
import { accepted, type Backends, type Handlers, requireCluster, selectorOf } from "./calls.ts";

const MOST_ALERTS = 20;

export function fleetHandlers({
  store,
  inspector,
}: Backends): Handlers<"getFleet" | "freezeFleet" | "resumeFleet" | "listNodes" | "explainNode"> {
  return {
    async getFleet() {
      requireCluster(inspector);
      return store.read(({ fleet: { freeze, massFailure } }) => {
        const states = { operational: 0, "maintenance-required": 0, "in-maintenance": 0 };
        const alerts = configAlerts(inspector);
        if (massFailure) alerts.push(massFailureAlert(massFailure));
        for (const { node, state, corruption } of inspector.statuses()) {
          states[state] += 1;
          if (corruption !== undefined) alerts.push(corruptionAlert(node, corruption));
        }
        return {
          operational: states.operational,
          maintenanceRequired: states["maintenance-required"],
          inMaintenance: states["in-maintenance"],
          freeze: freeze && freezeMessage(freeze),
          alerts: alerts.slice(0, MOST_ALERTS),
        };
      });
    },

    async freezeFleet(asked, call) {
      requireIdentity(call);
      const freeze = await store.decide(
        (tx) => freezeFleet(tx, asked.reason, causeOf(call)),
        writeOptionsOf({ request: asked, call }),
      );
      return { freeze: freezeMessage(freeze) };
    },

    async resumeFleet(asked, call) {
      requireIdentity(call);
      const ended = await store.decide(
        (tx) => {
          const { freeze } = tx.ledger.fleet;
          resumeFleet(tx, causeOf(call));
          return freeze;
        },
        writeOptionsOf({ request: asked, call }),
      );
      return { freeze: ended && freezeMessage(ended) };
    },

    async listNodes(asked) {
      requireCluster(inspector);
      const { omitIdle } = asked;
      const page = readPage(asked, { selector: asked.selector, omitIdle });
      const selector = selectorOf(asked.selector);
      function* wanted(): Generator<NodeStatus> {
        for (const status of inspector.statuses(page.after)) {
          if (omitIdle && isIdle(status)) continue;
          if (matchesSelector(selector, status.labels)) yield status;
        }
      }
      return store.read(({ book }, position) => {
        const { items, nextPageToken } = takePage(page, wanted(), ({ node }) => node);
        const nodes = items.map((status) => nodeMessage(book, status));
        return { nodes, nextPageToken, cursor: eventId(position) };
      });
    },

    async explainNode({ name }, { signal }) {
      requireCluster(inspector);
      const explanation = await inspector.explain(name, signal);
      const node = await store.read(({ book }) => {
        const status = inspector.status(name);
        return status && explanation && explained(nodeMessage(book, status), explanation);
      });
      return { node: accepted(node ?? nodeNotFound([name])) };
    },
  };
}

function isIdle({ state, ready, cordoned, corruption, slot, holds }: NodeStatus): boolean {
  const untouched = state === "operational" && !slot && holds.length === 0;
  return untouched && ready && !cordoned && corruption === undefined;
}

function configAlerts({ config: { error } }: Inspector): Blocker[] {
  if (error === undefined) return [];
  return [
    { reason: "BAD_CONFIG", message: `the last good config stays in force: ${error}`, ref: "" },
  ];
}
