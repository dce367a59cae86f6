import type { ExportFleetResponse } from "@paddock/api/leasing";
import {
  ANONYMOUS_CALLER,
  invalidField,
  isAnonymous,
  isLocal,
  type Principal,
} from "@paddock/runtime";
import { checkWholeFleet, MANAGE } from "../access/holders.ts";
import type { Fleet } from "../domain/fleet.ts";
import { importFleet } from "../domain/importing.ts";
import { exported, pause } from "../domain/migration.ts";
import { finishRecovery } from "../domain/recovering.ts";
import { checkRecovered } from "../domain/recovery.ts";
import type { DynamicType, Resource } from "../domain/resource.ts";
import { dynamicTypeMessage, recoveryMessage, resourceWithUserData } from "../wire/messages.ts";
import { importedResourceOf, lifeCycleOf } from "../wire/requests.ts";
import { accepted, type Backends, type Handlers, mutate } from "./calls.ts";

/** Under the 4 MiB that gRPC clients accept by default. */
const MESSAGE_BYTES = 1024 * 1024;

interface Snapshot {
  readonly resources: Resource[];
  readonly dynamicTypes: DynamicType[];
}

export function migrationHandlers({
  store,
  config,
}: Backends): Handlers<"importFleet" | "pauseFleet" | "exportFleet" | "finishRecovery"> {
  return {
    async importFleet(request, call) {
      await requireManager(call);
      const holder = isLocal(call.caller) ? call.caller : ANONYMOUS_CALLER;
      const resources = request.resources.map(importedResourceOf);
      const dynamicTypes = request.dynamicTypes.map((message) => ({
        name: message.name,
        lifeCycle: lifeCycleOf(message),
      }));
      if (resources.length + dynamicTypes.length === 0) {
        throw invalidField(
          "resources",
          "is empty, so the export probably failed: nothing was imported",
        );
      }
      const report = await mutate(
        store,
        { request, call },
        (tx) =>
          checkWholeFleet(tx.fleet, call.caller) ??
          importFleet(tx, { resources, dynamicTypes, holder }, config.current),
        { onStandby: "allow" },
      );
      return {
        addedCount: report.added,
        removed: report.removed,
        resourceCount: resources.length,
        leaseCount: resources.filter(({ owner }) => owner !== "").length,
        dynamicTypeCount: dynamicTypes.length,
      };
    },

    async pauseFleet(request, call) {
      await mutate(
        store,
        { request, call },
        (tx) =>
          checkWholeFleet(tx.fleet, call.caller) ??
          checkRecovered(tx.fleet) ??
          pause(tx, "exported"),
        {
          onStandby: "allow",
        },
      );
      return {};
    },

    async *exportFleet(_, call) {
      await requireManager(call);
      const snapshot = await store.read(
        (fleet) => checkWholeFleet(fleet, call.caller) ?? snapshotOf(fleet),
      );
      yield* messagesOf(accepted<Snapshot>(snapshot));
    },

    async finishRecovery(request, call) {
      const finished = await mutate(
        store,
        { request, call },
        (tx) => checkWholeFleet(tx.fleet, call.caller) ?? finishRecovery(tx, request),
        { onStandby: "allow" },
      );
      const recovery = finished && recoveryMessage(finished.recovery);
      return { recovery, returnedCount: finished?.returned ?? 0 };
    },
  };
}

/** An import ends leases, and an export holds everyone's user data. */
async function requireManager(principal: Principal): Promise<void> {
  if (!isAnonymous(principal.caller)) await principal.require(MANAGE);
}

function snapshotOf(fleet: Fleet): Snapshot {
  return {
    resources: Array.from(fleet.resourceNames, (name) => exported(fleet, fleet.resource(name))),
    dynamicTypes: [...fleet.dynamicTypes.values()],
  };
}

function* messagesOf({ resources, dynamicTypes }: Snapshot): Generator<ExportFleetResponse> {
  let message: ExportFleetResponse = { resources: [], dynamicTypes: [] };
  let bytes = 0;
  for (const each of [...dynamicTypes, ...resources]) {
    if (bytes > MESSAGE_BYTES) {
      yield message;
      message = { resources: [], dynamicTypes: [] };
      bytes = 0;
    }
    if ("lifeCycle" in each) message.dynamicTypes.push(dynamicTypeMessage(each));
    else message.resources.push(resourceWithUserData(each));
    bytes += Buffer.byteLength(JSON.stringify(each));
  }
  yield message;
}
