import type { DynamicType as DynamicTypeMessage, TypeStatus } from "@paddock/api/leasing";
import { eventId } from "@paddock/events";
import { maskedFields, type Page, present, readPage, takePage } from "@paddock/runtime";
import type { LifeCycle } from "../domain/config.ts";
import { createType, deleteType, findType, updateType } from "../domain/dynamic-types.ts";
import type { Fleet } from "../domain/fleet.ts";
import { typeNotFound } from "../domain/refusals.ts";
import { oldestRequests, typeStatus } from "../domain/status.ts";
import { dynamicTypeMessage, recoveryMessage, time } from "../wire/messages.ts";
import { lifeCycleOf } from "../wire/requests.ts";
import { accepted, type Backends, type Handlers, mutate } from "./calls.ts";

type Method =
  | "getFleet"
  | "getTypeStatus"
  | "listTypeStatuses"
  | "getDynamicType"
  | "listDynamicTypes"
  | "createDynamicType"
  | "updateDynamicType"
  | "deleteDynamicType";

export function typeHandlers({ store, config }: Backends): Handlers<Method> {
  return {
    getFleet() {
      return store.read((fleet) => ({
        standby: fleet.onStandby,
        configError: config.error ?? "",
        recovery: fleet.recovery && recoveryMessage(fleet.recovery),
      }));
    },

    async getTypeStatus({ type }) {
      const status = await store.read((fleet) =>
        fleet.hasType(type) ? statusesOf(fleet, [type])[0] : typeNotFound(type),
      );
      return { status: accepted(status) };
    },

    listTypeStatuses(request) {
      const page = readPage(request, "statuses");
      return store.read((fleet, position) => {
        const { items, nextPageToken } = takePage(page, typesAfter(fleet, page), (name) => name);
        return {
          statuses: statusesOf(fleet, items),
          nextPageToken,
          cursor: eventId(position),
        };
      });
    },

    async getDynamicType({ name }) {
      const found = await store.read((fleet) => findType(fleet, name));
      return { dynamicType: dynamicTypeMessage(accepted(found)) };
    },

    listDynamicTypes(request) {
      const page = readPage(request, "dynamic types");
      return store.read((fleet, position) => {
        const types = typesAfter(fleet, page).flatMap((name) => fleet.dynamicTypes.get(name) ?? []);
        const { items, nextPageToken } = takePage(page, types, ({ name }) => name);
        const dynamicTypes = items.map(dynamicTypeMessage);
        return { dynamicTypes, nextPageToken, cursor: eventId(position) };
      });
    },

    async createDynamicType(request, call) {
      const message = present(request.dynamicType);
      const created = await mutate(store, { request, call }, (tx) =>
        createType(tx, message.name, lifeCycleOf(message)),
      );
      return { dynamicType: dynamicTypeMessage(created) };
    },

    async updateDynamicType(request, call) {
      const message = present(request.dynamicType);
      const change = changeOf(message, request.updateMask);
      const updated = await mutate(store, { request, call }, (tx) =>
        updateType(tx, message.name, message.etag, change),
      );
      return { dynamicType: dynamicTypeMessage(updated) };
    },

    async deleteDynamicType(request, call) {
      await mutate(store, { request, call }, (tx) => deleteType(tx, request.name, request.etag));
      return {};
    },
  };
}

function statusesOf(fleet: Fleet, types: readonly string[]): TypeStatus[] {
  const oldest = oldestRequests(fleet);
  return types.map((type) => ({
    ...typeStatus(fleet, type),
    oldestRequestTime: time(oldest.get(type)),
  }));
}

function typesAfter(fleet: Fleet, { after = "" }: Page): string[] {
  return fleet.typeNames().filter((name) => name > after);
}

const LIFE_CYCLE_FIELDS = {
  initial_state: "initialState",
  min_count: "minCount",
  max_count: "maxCount",
  lifespan: "lifespanMs",
  needs: "needs",
  config_type: "configType",
  config_content: "configContent",
  labels: "labels",
} as const satisfies Record<string, keyof LifeCycle>;

function changeOf(message: DynamicTypeMessage, mask: string[] | undefined): Partial<LifeCycle> {
  const paths = maskedFields(mask, {
    initial_state: message.initialState !== "",
    min_count: message.minCount !== 0,
    max_count: message.maxCount !== 0,
    lifespan: message.lifespan !== undefined,
    needs: Object.keys(message.needs).length > 0,
    config_type: message.configType !== "",
    config_content: message.configContent !== "",
    labels: Object.keys(message.labels).length > 0,
  });
  const lifeCycle = lifeCycleOf(message);
  const fields = [...paths].map((path) => LIFE_CYCLE_FIELDS[path]);
  return Object.fromEntries(fields.map((field) => [field, lifeCycle[field]]));
}
