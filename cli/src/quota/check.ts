import { type CheckedObject, CheckResponse, type Quota } from "@paddock/api/quota";
import { readBundle } from "@paddock/bundles";
import { unlessMissing } from "@paddock/client/calls";
import { OperatorError, UsageError } from "@paddock/runtime/errors";
import { listAmounts } from "@paddock/words";
import { doubtsAboutUnits } from "../shared/figures.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { noteSome, print, printable, table } from "../shared/output.ts";
import { withQuota } from "./connect.ts";

const MOST_WARNINGS = 10;
/** To a quota, `cpu` and `requests.cpu` are one resource. That is not so of an extended one. */
const OPTIONAL_PREFIX = /^requests\.(?=cpu$|memory$|ephemeral-storage$|hugepages-)/;

interface CheckOptions extends OutputOptions, ServerOptions {
  readonly filename?: string[];
  readonly namespace: string;
}

export async function check(amounts: [string, string][], options: CheckOptions): Promise<void> {
  const { filename = [], namespace } = options;
  if (filename.length + amounts.length === 0) {
    throw new UsageError("give -f FILE, or amounts such as pods=10");
  }
  const { manifests, errors, warnings } = await readBundle(filename, namespace, undefined, {
    generatedNames: true,
  });
  if (errors.length > 0) throw new UsageError(errors.map(printable).join("\n"));
  if (manifests.length + amounts.length === 0) throw new UsageError("-f holds no objects to check");
  warn(warnings);

  const request = {
    namespace,
    amounts: Object.fromEntries(amounts),
    manifestsJson: manifests.map(({ json }) => json),
  };
  const withPlaces = (message: string): string =>
    message.replace(/^manifests_json\[(\d+)\]/, (field, at) => {
      const source = manifests[Number(at)]?.source;
      return source ? `${source.file}:${source.line}` : field;
    });
  const [answer, usage] = await withQuota(
    options,
    (quota) => Promise.all([quota.check(request), unlessMissing(quota.getUsage({ namespace }))]),
    withPlaces,
  );
  warn([...doubtsAboutUnits(request.amounts), ...unserved(answer.objects)]);
  const asked = amounts.length > 0 || answer.objects.some((each) => each.namespace === namespace);
  if (usage && asked) warn(unlimited(namespace, Object.keys(request.amounts), usage.quotas));
  // JSON leaves out a false, and this is the one field that a script reads.
  print(options.output, { ...Object(CheckResponse.toJSON(answer)), fits: answer.fits }, () =>
    describeAnswer(answer),
  );
  if (!answer.fits)
    throw new OperatorError(printable(`it does not fit: ${answer.blocker?.message}`));
}

/** A forgotten -n, or a misspelt resource, fits anywhere. */
function unlimited(namespace: string, resources: string[], quotas: readonly Quota[]): string[] {
  if (quotas.length === 0) return [`no quota limits the namespace ${namespace}`];
  const plain = (resource: string): string => resource.replace(OPTIONAL_PREFIX, "");
  const limited = [...new Set(quotas.flatMap(({ hard }) => Object.keys(hard)))].sort();
  return resources
    .filter((resource) => !limited.map(plain).includes(plain(resource)))
    .map(
      (resource) =>
        `no quota over ${namespace} limits ${resource}: they limit ${limited.join(", ") || "nothing"}`,
    );
}

/** Whatever the cluster serves in a namespace takes one of its own `count/` resource. */
function unserved(objects: readonly CheckedObject[]): string[] {
  const counted = (resource: string) => resource.startsWith("count/") && resource !== "count/pods";
  return objects
    .filter(
      ({ kind, namespace, requested }) =>
        namespace && kind !== "Pod" && !Object.keys(requested).some(counted),
    )
    .map(({ kind, name }) => `${kind}/${name}: the cluster serves no such kind in that apiVersion`);
}

function warn(warnings: readonly string[]): void {
  noteSome(
    warnings.map((warning) => `warning: ${warning}`),
    MOST_WARNINGS,
  );
}

function describeAnswer({ fits, blocker, objects, violations, requested }: CheckResponse): string {
  const taking = objects.map((each) => [
    `${each.kind}/${each.name}`,
    each.namespace,
    each.pods > 0 ? `${each.fittingPods} of ${each.pods}` : undefined,
    listAmounts(each.requested),
  ]);
  const over = violations.flatMap(({ quotaNamespace, quotaName, enforced, excesses }) =>
    excesses.map(({ resource, requested: wanted, used, hard }) => {
      const quota = `${quotaNamespace}/${quotaName}${enforced ? "" : " (audit)"}`;
      return [quota, resource, wanted, used, hard];
    }),
  );
  // Undeclared resources have no row, and only the first objection is in the error.
  const others = violations
    .filter(({ excesses, message }) => excesses.length === 0 && message !== blocker?.message)
    .map(({ enforced, message }) => printable(`${enforced ? "" : "(audit) "}${message}`));
  return [
    taking.length > 0 && table(["OBJECT", "NAMESPACE", "PODS THAT FIT", "TAKES"], taking),
    over.length > 0 && table(["OVER QUOTA", "RESOURCE", "WANTED", "USED", "LIMIT"], over),
    others.join("\n"),
    printable(fits ? "It fits." : `In all it takes ${listAmounts(requested) || "nothing"}.`),
  ]
    .filter(Boolean)
    .join("\n\n");
}
