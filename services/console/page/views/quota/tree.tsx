import { titleOf } from "@paddock/words/quota";
import { NoMatch, usePaged, useSearch } from "../../ui/index.ts";
import { type Branch, fullest, isScoped, type Limit } from "./limits.ts";
import { describeUse, Left, NamespaceLink, QuotaLink, Remark, UseBar } from "./marks.tsx";

const NAMESPACES_PER_PAGE = 40;
const DEEPEST_INDENT = 8;

/** A group of rows for each namespace, with a row for each of its limits. */
export function Tree({ branches }: { branches: readonly Branch[] }) {
  const { text, matches } = useSearch();
  // What is found keeps its ancestors, since their limits are its own.
  const kept = new Set(
    branches
      .filter(({ namespace: { name, quotas }, own }) =>
        matches(name, ...quotas.map(titleOf), ...own.map(({ resource }) => resource)),
      )
      .flatMap(({ namespace, ancestors }) => [...ancestors, namespace.name]),
  );
  const found = branches.filter(({ namespace }) => kept.has(namespace.name));
  const [shown, pager] = usePaged(found, NAMESPACES_PER_PAGE);
  const lastChildren = new Set(
    new Map(found.map(({ namespace }) => [namespace.parent, namespace.name])).values(),
  );
  if (found.length === 0) return <NoMatch search={text} />;
  return (
    <>
      <div class="table quota-tree" role="group" aria-label="Quota tree" tabIndex={0}>
        <table aria-label="Quota tree">
          <thead>
            <tr>
              <th>Namespace</th>
              <th>Resource</th>
              <th class="quota-bar">Use</th>
              <th class="end">Used</th>
              <th>Headroom</th>
              <th>Bound by</th>
            </tr>
          </thead>
          {shown.map((branch) => (
            <Rows key={branch.namespace.name} branch={branch} lastChildren={lastChildren} />
          ))}
        </table>
      </div>
      {pager}
    </>
  );
}

function Rows({ branch, lastChildren }: { branch: Branch; lastChildren: ReadonlySet<string> }) {
  const { namespace, ancestors, own, binding } = branch;
  const head = (
    <th scope="rowgroup" rowSpan={Math.max(1, own.length)}>
      <div class="quota-name">
        {[...ancestors, namespace.name]
          .slice(1)
          .slice(-DEEPEST_INDENT)
          .map((name) => (
            <span key={name} class="quota-guide" data-last={lastChildren.has(name) || undefined} />
          ))}
        <span>
          <NamespaceLink name={namespace.name} />
          {namespace.parent && <span class="visually-hidden">, under {namespace.parent}</span>}{" "}
          <Remark on={namespace} />
        </span>
      </div>
    </th>
  );
  if (own.length === 0) {
    const limit = fullest(binding);
    return (
      <tbody>
        <tr>
          {head}
          <td colSpan={3} class="muted quota-resource">
            {limit ? `No quota of its own; tightest is ${limit.resource}` : "No limits"}
          </td>
          <Binding limit={limit} own={false} />
        </tr>
      </tbody>
    );
  }
  return (
    <tbody>
      {own.map((limit, at) => {
        const { quota, resource } = limit;
        const title = titleOf(quota);
        const binds =
          (!isScoped(quota) && binding.find((each) => each.resource === resource)) || limit;
        return (
          <tr key={`${quota.name} ${resource}`}>
            {at === 0 && head}
            <td class="quota-resource">
              {resource}{" "}
              {(namespace.quotas.length > 1 || title !== quota.name) && (
                <span class="muted small">in {title}</span>
              )}
            </td>
            <td class="quota-bar">
              <UseBar limit={limit} />
            </td>
            <td class="end">{describeUse(limit)}</td>
            <Binding limit={binds} own={binds === limit} />
          </tr>
        );
      })}
    </tbody>
  );
}

function Binding({ limit, own }: { limit: Limit | undefined; own: boolean }) {
  return (
    <>
      <td class="quota-left">{limit && <Left limit={limit} />}</td>
      <td class="quota-binder" data-own={own || !limit || undefined}>
        {limit && (own ? <span class="muted">This limit</span> : <QuotaLink of={limit.quota} />)}
      </td>
    </>
  );
}
