import type { ExportFleetResponse } from "@paddock/api/leasing";
import { invalidField } from "@paddock/runtime";
import type { ConfigKeeper } from "../config-keeper.ts";
import type { Fleet } from "../domain/fleet.ts";
import { importFleet } from "../domain/importing.ts";
import { exported, pause } from "../domain/migration.ts";
import type { DynamicType, Resource } from "../domain/resource.ts";
import type { FleetStore } from "../store/fleet-store.ts";
import { dynamicTypeMessage, resourceWithUserData } from "../wire/messages.ts";
import { importedResourceOf, lifeCycleOf } from "../wire/requests.ts";
import { type Handlers, mutate } from "./calls.ts";

/** Under the 4 MiB that gRPC clients accept by default. */
const MESSAGE_BYTES = 1024 * 1024;

interface Snapshot {
  readonly resources: Resource[];
  readonly dynamicTypes: DynamicType[];
}

export function migrationHandlers(
  store: FleetStore,
  config: ConfigKeeper,
): Handlers<"importFleet" | "pauseFleet" | "exportFleet"> {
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
        addedCount: report.added,
        removed: report.removed,
        resourceCount: resources.length,
        leaseCount: resources.filter(({ owner }) => owner !== "").length,
        dynamicTypeCount: dynamicTypes.length,
      };
    },

    async pauseFleet(request, call) {
      await mutate(store, { method: "PauseFleet", request, call }, (tx) => pause(tx, "exported"), {
        onStandby: "allow",
      });
      return {};
    },

    async *exportFleet() {
      yield* messagesOf(await store.read(snapshotOf));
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
