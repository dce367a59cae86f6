import type { ExportFleetResponse } from "@paddock/api/leasing";
import { invalidField } from "@paddock/runtime";
import { replayOf } from "@paddock/store";
import type { ConfigKeeper } from "../config-keeper.ts";
import type { Fleet } from "../domain/fleet.ts";
import { importFleet } from "../domain/importing.ts";
import { exported, pause } from "../domain/migration.ts";
import type { DynamicType, Resource } from "../domain/resource.ts";
import type { FleetStore } from "../store/fleet-store.ts";
import { dynamicTypeMessage, resourceWithUserData } from "../wire/messages.ts";
import { importedResourceOf, lifeCycleOf } from "../wire/requests.ts";
import { accepted, causeOf, type Handlers, mutate } from "./calls.ts";

/** Under the 4 MiB that gRPC clients accept by default. */
const MESSAGE_BYTES = 1024 * 1024;

interface Snapshot {
  readonly resources: Resource[];
  readonly dynamicTypes: DynamicType[];
}

export function migrationHandlers(
  store: FleetStore,
  config: ConfigKeeper,
): Handlers<"importFleet" | "exportFleet"> {
  return {
    async importFleet(request, call) {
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
        { method: "ImportFleet", request, call },
        (tx) => importFleet(tx, { resources, dynamicTypes }, config.current),
        { dryRun: request.validateOnly, onStandby: "allow" },
      );
      return {
        ...report,
        resources: resources.length,
        leases: resources.filter(({ owner }) => owner !== "").length,
        dynamicTypes: dynamicTypes.length,
      };
    },

    async *exportFleet(request, call) {
      const snapshot = request.standby
        ? await store.decideAndRead(
            causeOf(call),
            (tx) => pause(tx, "exported"),
            (_, fleet) => snapshotOf(fleet),
            { replay: replayOf(call.caller.name, "ExportFleet", request), onStandby: "allow" },
          )
        : await store.read(snapshotOf);
      yield* messagesOf(accepted<Snapshot>(snapshot));
    },
  };
}

function snapshotOf(fleet: Fleet): Snapshot {
  return {
    resources: Array.from(fleet.resourceNames, (name) => exported(fleet, fleet.resource(name))),
    dynamicTypes: [...fleet.dynamicTypes.values()],
  };
}

function* messagesOf({ resources, dynamicTypes }: Snapshot): Generator<ExportFleetResponse> {
  let message: ExportFleetResponse = {
    resources: [],
    dynamicTypes: dynamicTypes.map(dynamicTypeMessage),
  };
  let bytes = 0;
  for (const resource of resources) {
    if (bytes > MESSAGE_BYTES) {
      yield message;
      message = { resources: [], dynamicTypes: [] };
      bytes = 0;
    }
    message.resources.push(resourceWithUserData(resource));
    bytes += Buffer.byteLength(JSON.stringify(resource));
  }
  yield message;
}
