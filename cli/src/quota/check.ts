import { CheckResponse } from "@paddock/api/quota";
import { readBundle } from "@paddock/bundles";
import { OperatorError, UsageError } from "@paddock/runtime/errors";
import { withPaddock } from "../shared/connect.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { noteSome, print, printable, table } from "../shared/output.ts";
import { listAmounts } from "./usage.ts";

const MOST_WARNINGS = 10;

interface CheckOptions extends OutputOptions, ServerOptions {
  readonly filename?: string[];
  readonly namespace: string;
}

export async function check(amounts: [string, string][], options: CheckOptions): Promise<void> {
  const { filename = [], namespace } = options;
  if (filename.length + amounts.length === 0) {
    throw new UsageError("give -f FILE, or amounts such as pods=10");
  }
  const { manifests, errors, warnings } = await readBundle(filename, namespace);
  if (errors.length > 0) throw new UsageError(errors.map(printable).join("\n"));
  if (manifests.length + amounts.length === 0) throw new UsageError("-f holds no objects to check");
  noteSome(
    warnings.map((warning) => `warning: ${warning}`),
    MOST_WARNINGS,
  );

  const request = {
    namespace,
    amounts: Object.fromEntries(amounts),
    manifests: manifests.map(({ json }) => json),
  };
  const answer = await withPaddock(options, ({ quota }) => quota.check(request));
  // JSON leaves out a false, and this is the one field that a script reads.
  print(options.output, { ...Object(CheckResponse.toJSON(answer)), fits: answer.fits }, () =>
    describeAnswer(answer),
  );
  if (!answer.fits)
    throw new OperatorError(printable(`it does not fit: ${answer.blocker?.message}`));
}

function describeAnswer({ fits, objects, violations, requested }: CheckResponse): string {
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
  return [
    taking.length > 0 && table(["OBJECT", "NAMESPACE", "PODS THAT FIT", "TAKES"], taking),
    over.length > 0 && table(["OVER QUOTA", "RESOURCE", "WANTED", "USED", "LIMIT"], over),
    printable(fits ? "It fits." : `In all it takes ${listAmounts(requested) || "nothing"}.`),
  ]
    .filter(Boolean)
    .join("\n\n");
}
