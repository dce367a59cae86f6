import { MaintenanceRequest } from "@paddock/api/maintenance";
import type { MaintenanceClient } from "@paddock/client";
import { unlessMissing } from "@paddock/client/calls";
import { OperatorError, UsageError } from "@paddock/runtime/errors";
import type { OutputFormat } from "../shared/options.ts";
import { print, printable } from "../shared/output.ts";

const REQUEST_ID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

export function requestIn({ request }: { request: MaintenanceRequest | undefined }) {
  if (!request) throw new OperatorError("the server's answer holds no request");
  return request;
}

export function printRequest(
  output: OutputFormat,
  request: MaintenanceRequest,
  text: string,
): void {
  print(output, MaintenanceRequest.toJSON(request), () => printable(text));
}

/** A node's name stands only for a request of that node alone, so that it never cancels a rollout. */
export async function findRequest(
  maintenance: MaintenanceClient,
  idOrNode: string,
): Promise<MaintenanceRequest> {
  if (REQUEST_ID.test(idOrNode)) return requestIn(await maintenance.getRequest({ id: idOrNode }));
  const node = (await unlessMissing(maintenance.explainNode({ name: idOrNode })))?.node;
  const requests = await Promise.all(
    (node?.holds ?? []).map(async ({ request: id }) =>
      requestIn(await maintenance.getRequest({ id })),
    ),
  );
  const [first] = requests;
  if (!first) {
    const problem = node
      ? `no request holds ${idOrNode}`
      : `"${idOrNode}" is neither a request nor a node`;
    throw new OperatorError(
      printable(`${problem}: \`paddock maintenance list\` lists the requests`),
    );
  }
  if (requests.length === 1 && first.progress?.total === 1) return first;
  const listed = requests.map(
    ({ id, reason, progress }) => `${id} (${reason}; ${progress?.total} in all)`,
  );
  throw new UsageError(
    printable(`give the request's id, since ${idOrNode} is part of ${listed.join(" and ")}`),
  );
}
