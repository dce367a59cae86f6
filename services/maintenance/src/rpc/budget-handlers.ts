import type * as Api from "@paddock/api/maintenance";
import { eventId } from "@paddock/events";
import { formatSelector } from "@paddock/resources";
import { causeOf, invalidField, readPage, requireIdentity, takePage } from "@paddock/runtime";
import { writeOptionsOf } from "@paddock/store";
import { removeBudget, setBudget } from "../domain/requests/budgets.ts";
import type { Inspector } from "../reconciler/inspector.ts";
import { budgetMessage, hasEtag, parseAmount } from "../wire/fleet.ts";
import { accepted, type Backends, type Handlers, requireCluster } from "./calls.ts";

export function budgetHandlers({
  store,
  inspector,
}: Backends): Handlers<"putBudget" | "deleteBudget" | "listBudgets"> {
  const configured = () => inspector.config.current?.budgets ?? [];
  return {
    async putBudget(asked, call) {
      requireIdentity(call);
      if (!asked.budget) throw invalidField("budget", "is required");
      const { name, selector, groupBy, maxUnavailable, maxDomains, etag } = asked.budget;
      const terms = {
        name,
        selector,
        groupBy: groupBy || undefined,
        max: parseAmount(maxUnavailable),
        maxDomains: maxDomains || undefined,
      };
      const budget = await store.decide(
        (tx) => setBudget(tx, terms, hasEtag(etag), configured(), causeOf(call)),
        writeOptionsOf({ request: asked, call }),
      );
      const stored = accepted(budget);
      if (asked.validateOnly) return { budget: budgetMessage(stored) };
      const usage = await store.read(() => budgetsOf(inspector).find((each) => each.name === name));
      return { budget: budgetMessage(stored, { domains: usage?.domains }) };
    },

    async deleteBudget(asked, call) {
      requireIdentity(call);
      const outcome = await store.decide(
        (tx) => removeBudget(tx, asked.name, hasEtag(asked.etag), configured(), causeOf(call)),
        writeOptionsOf({ request: asked, call }),
      );
      accepted(outcome);
      return {};
    },

    async listBudgets(asked) {
      requireCluster(inspector);
      const page = readPage(asked, {});
      // A config that is loaded later may bring a name that the API has too.
      const keyOf = ({ name, origin }: Api.Budget) => `${name}\0${origin}`;
      return store.read((_, position) => {
        const found = budgetsOf(inspector)
          .filter((budget) => keyOf(budget) > (page.after ?? ""))
          .sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
        const { items, nextPageToken } = takePage(page, found, keyOf);
        return { budgets: items, nextPageToken, cursor: eventId(position) };
      });
    },
  };
}

function budgetsOf(inspector: Inspector): Api.Budget[] {
  return inspector.budgets().map(({ budget, origin, domains }) =>
    budgetMessage(
      { ...budget, selector: formatSelector(budget.selector) },
      {
        origin: origin === "config" ? "ORIGIN_CONFIG" : "ORIGIN_API",
        domains: domains
          .filter(({ unavailable }) => unavailable > 0)
          .map(({ value, nodes, unavailable, limit }) => ({ value, nodes, unavailable, limit })),
      },
    ),
  );
}
