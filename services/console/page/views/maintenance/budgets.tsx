import type { Budget, BudgetDomain } from "@paddock/api/maintenance";
import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { describeLimits } from "@paddock/words/maintenance";
import { api, useQuery } from "../../api/index.ts";
import { Badge, Bar, Card, Empty, Loaded, NoMatch, useSearch } from "../../ui/index.ts";

const MOST_DOMAINS = 8;

export function Budgets() {
  const { text, matches } = useSearch();
  const query = useQuery(
    (signal) =>
      collect(
        pages(api.maintenance.listBudgets, { pageSize: PAGE_SIZE }, { signal }),
        (page) => page.budgets,
      ),
    [],
    // A node that breaks counts against a budget, with no event of maintenance's.
    { watch: ["maintenance"], everyMs: 10_000 },
  );
  return (
    <Card title="Budgets" flush>
      <Loaded query={query}>
        {(budgets) => {
          if (budgets.length === 0) {
            return (
              <Empty
                title="No budgets"
                command="paddock maintenance budget set all --max-unavailable 10%"
              >
                A budget limits how many nodes all rollouts together take out.
              </Empty>
            );
          }
          const shown = budgets.filter(({ name, selector, groupBy, domains }) =>
            matches(name, selector, groupBy, ...domains.map(({ value }) => value)),
          );
          if (shown.length === 0) return <NoMatch search={text} />;
          return (
            <ul class="divided">
              {shown.map((budget) => (
                <BudgetUse key={budget.name} budget={budget} />
              ))}
            </ul>
          );
        }}
      </Loaded>
    </Card>
  );
}

function BudgetUse({ budget }: { budget: Budget }) {
  const { name, selector, maxDomains, domains } = budget;
  const fullest = domains.toSorted((a, b) => Number(isFull(b)) - Number(isFull(a)));
  return (
    <li class="stack tight">
      <div>
        <h3>{name}</h3>
        <p class="muted small">
          Allows {describeLimits(budget)}
          {selector && `, of ${selector}`}
        </p>
      </div>
      {domains.length === 0 && <p class="muted">No node is out.</p>}
      {maxDomains > 0 && domains.length > 0 && (
        <p>
          {domains.length} of {maxDomains} domains in use
        </p>
      )}
      {fullest.slice(0, MOST_DOMAINS).map((domain) => (
        <div key={domain.value} class="budget-domain">
          <span class="truncate">
            {domain.value || (budget.groupBy ? "No label" : "All nodes")}
          </span>
          <Bar
            total={domain.limit ?? domain.nodes}
            segments={[
              {
                label: "unavailable",
                value: domain.unavailable,
                tone: isFull(domain) ? "warn" : "info",
              },
            ]}
          />
          <span class="nowrap">
            {domain.unavailable} of {domain.limit ?? domain.nodes}{" "}
            {isFull(domain) && <Badge tone="warn">Full</Badge>}
          </span>
        </div>
      ))}
      {domains.length > MOST_DOMAINS && (
        <p class="muted">and {domains.length - MOST_DOMAINS} more</p>
      )}
    </li>
  );
}

function isFull({ unavailable, limit = Infinity }: BudgetDomain): boolean {
  return unavailable >= limit;
}
