import type { Resource as ResourceMessage } from "@paddock/api/leasing";
import { eventId } from "@paddock/events";
import {
  invalidField,
  maskedFields,
  present,
  type Principal,
  readPage,
  takePage,
} from "@paddock/runtime";
import { MANAGE, mayReadUserData, operatorReachOf } from "../access/holders.ts";
import { matches } from "../domain/clause.ts";
import type { Fleet } from "../domain/fleet.ts";
import { reset } from "../domain/holding.ts";
import {
  createResource,
  deleteResource,
  liftQuarantine,
  updateResource,
} from "../domain/inventory.ts";
import { checkReachOn } from "../domain/reach.ts";
import { resourceNotFound } from "../domain/refusals.ts";
import type { Resource } from "../domain/resource.ts";
import { STATE } from "../domain/states.ts";
import { resourceMessage, resourceWithUserData } from "../wire/messages.ts";
import { canonicalSelector, given, millisOf } from "../wire/requests.ts";
import { accepted, type Backends, type Handlers, mutate } from "./calls.ts";

type Method =
  | "getResource"
  | "listResources"
  | "createResource"
  | "updateResource"
  | "deleteResource"
  | "resetResources"
  | "liftQuarantine";

export function resourceHandlers({ store }: Backends): Handlers<Method> {
  /** With its user data, if that is the caller's to read. */
  async function shownTo(principal: Principal, resource: Resource): Promise<ResourceMessage> {
    if (Object.keys(resource.userData).length === 0) return resourceMessage(resource);
    const lease = await store.read((fleet) => fleet.leaseOn(resource));
    // If its lease has ended since, there is no telling whose the user data was.
    const visible =
      resource.holder && !lease
        ? await principal.may(MANAGE)
        : await mayReadUserData(principal, lease);
    return visible ? resourceWithUserData(resource) : resourceMessage(resource);
  }

  return {
    async getResource({ name }, call) {
      const found = await store.read((fleet) => fleet.resources.get(name));
      return { resource: await shownTo(call, accepted<Resource>(found ?? resourceNotFound(name))) };
    },

    listResources(request) {
      const { type, state, owner, selector } = request;
      const page = readPage(request, { type, state, owner, selector });
      const clause = { type: given(type), selector: canonicalSelector(selector), count: 1 };
      function* resources(fleet: Fleet): Generator<Resource> {
        for (const name of fleet.resourceNames.after(page.after)) {
          const resource = fleet.resource(name);
          if (state !== "" && resource.state !== state) continue;
          if (owner !== "" && resource.holder?.owner !== owner) continue;
          if (matches(clause, resource)) yield resource;
        }
      }
      return store.read((fleet, position) => {
        const { items, nextPageToken } = takePage(page, resources(fleet), ({ name }) => name);
        return { resources: items.map(resourceMessage), nextPageToken, cursor: eventId(position) };
      });
    },

    async createResource(request, call) {
      const { name, type, state, labels, userData } = present(request.resource);
      const spec = { name, type, state: given(state) ?? STATE.free, labels, userData };
      const created = await mutate(store, { request, call }, (tx) => createResource(tx, spec));
      return { resource: resourceWithUserData(created) };
    },

    async updateResource(request, call) {
      const { name, etag, state, labels, userData } = present(request.resource);
      const fields = maskedFields(request.updateMask, {
        state: state !== "",
        labels: Object.keys(labels).length > 0,
        user_data: Object.keys(userData).length > 0,
      });
      if (fields.has("state") && state === "") throw invalidField("resource.state", "is required");
      const wanted = {
        state: fields.has("state") ? state : undefined,
        labels: fields.has("labels") ? labels : undefined,
        userData: fields.has("user_data") ? userData : undefined,
      };
      const updated = await mutate(
        store,
        { request, call },
        (tx, reach) =>
          checkReachOn(tx.fleet, name, reach) ?? updateResource(tx, name, etag, wanted),
      );
      return { resource: await shownTo(call, updated) };
    },

    async deleteResource(request, call) {
      await mutate(store, { request, call }, (tx) =>
        deleteResource(tx, request.name, request.etag),
      );
      return {};
    },

    async resetResources(request, call) {
      const { type, state, idleFor, targetState } = request;
      const stale = { type, state, idleMs: present(millisOf(idleFor)) };
      const owners = await mutate(store, { request, call }, (tx) =>
        reset(tx, stale, given(targetState), operatorReachOf(call.caller)),
      );
      return { owners };
    },

    async liftQuarantine(request, call) {
      const lifted = await mutate(store, { request, call }, (tx) =>
        liftQuarantine(tx, request.name),
      );
      return { resource: resourceMessage(lifted) };
    },
  };
}
