import { FreezeFleetResponse, ResumeFleetResponse } from "@paddock/api/maintenance";
import type { MaintenanceClient } from "@paddock/client";
import { UsageError } from "@paddock/runtime/errors";
import { describeProgress } from "@paddock/words/maintenance";
import { withPaddock } from "../shared/connect.ts";
import { note, noteSome, print } from "../shared/output.ts";
import { findRequest, printRequest, requestIn } from "./calls.ts";
import { describeBlocker, word } from "./describe.ts";
import { follow, wantsToFollow } from "./follow.ts";
import type { FollowFlags, Options } from "./options.ts";

type Steer = (
  maintenance: MaintenanceClient,
  id: string,
) => ReturnType<MaintenanceClient["getRequest"]>;

function steer(idOrNode: string, options: Options & FollowFlags, call: Steer): Promise<void> {
  const following = wantsToFollow(options);
  return withPaddock(options, async ({ maintenance }) => {
    const { id } = await findRequest(maintenance, idOrNode);
    const request = requestIn(await call(maintenance, id));
    const verb = request.endTime && !request.cancellation ? "has" : "is";
    const text = `Request ${id} ${verb} ${word(request.state)}: ${describeProgress(request)}.`;
    if (following) {
      note(text);
      return follow(maintenance, id, options);
    }
    printRequest(options.output, request, text);
    if (request.blocker) note(`It waits: ${describeBlocker(request)}.`);
  });
}

export function approve(idOrNode: string, options: Options): Promise<void> {
  return steer(idOrNode, options, (maintenance, id) => maintenance.approveRequest({ id }));
}

export function cancel(idOrNode: string, options: Options): Promise<void> {
  return steer(idOrNode, options, (maintenance, id) => maintenance.cancelRequest({ id }));
}

export function pause(idOrNode: string, options: Options & { reason?: string }): Promise<void> {
  const { reason } = options;
  return steer(idOrNode, options, (maintenance, id) => maintenance.pauseRequest({ id, reason }));
}

export async function resume(
  idOrNode: string | undefined,
  options: Options & FollowFlags & { skipFailed?: boolean },
): Promise<void> {
  const { skipFailed } = options;
  if (idOrNode !== undefined) {
    return steer(idOrNode, options, (maintenance, id) =>
      maintenance.resumeRequest({ id, skipFailed }),
    );
  }
  if (skipFailed || wantsToFollow(options)) {
    throw new UsageError(
      "name the request to resume: without one, resume lifts the fleet's freeze",
    );
  }
  await withPaddock(options, async ({ maintenance }) => {
    const reply = await maintenance.resumeFleet({});
    const text = reply.freeze ? "The freeze is lifted." : "The fleet was not frozen.";
    print(options.output, ResumeFleetResponse.toJSON(reply), () => text);
    const { requests } = await maintenance.listRequests({ unfinished: true });
    const paused = requests.filter((request) => request.pause);
    noteSome(
      paused.map((request) => `"${request.reason}" stays ${request.blocker?.message}.`),
      5,
    );
  });
}

export async function freeze(options: Options & { reason?: string }): Promise<void> {
  const { reason } = options;
  const reply = await withPaddock(options, ({ maintenance }) =>
    maintenance.freezeFleet({ reason }),
  );
  const text =
    "The fleet is frozen: no further node leaves service until `paddock maintenance resume`.";
  print(options.output, FreezeFleetResponse.toJSON(reply), () => text);
}
