import * as api from "@paddock/api/capacity";
import type { ScaleTarget } from "@paddock/capacity-model";
import { machineTypeMessage, reservationMessage } from "@paddock/capacity-model/answers";
import { present, requireIdentity } from "@paddock/runtime";
import type { Mutation } from "@paddock/store";
import type { Backends } from "../backends.ts";
import * as definitions from "../domain/definitions.ts";
import { isRefused, refuse, type Refused } from "../domain/refusals.ts";
import type { Registry } from "../domain/registry.ts";
import { targetKey } from "../domain/targets.ts";
import type { Transaction } from "../domain/transaction.ts";
import { entryMessage } from "../wire/messages.ts";
import { poolChangeOf, poolSpecOf, quantitiesOf } from "../wire/requests.ts";
import { requireMayScale } from "./access.ts";
import { type Handlers, mutate, requireView } from "./calls.ts";

type Method =
  | "createPool"
  | "updatePool"
  | "deletePool"
  | "putMachineType"
  | "deleteMachineType"
  | "putReservation"
  | "deleteReservation";

export function definitionHandlers(backends: Backends): Handlers<Method> {
  function change<T>(mutation: Mutation, decision: (tx: Transaction) => T | Refused): Promise<T> {
    requireIdentity(mutation.call);
    requireView(backends);
    return mutate(backends, mutation, decision);
  }

  /** The pool is kept for a replay as JSON, which has no dates. */
  async function changePool(
    mutation: Mutation,
    name: string,
    targetAfter: (registry: Registry) => ScaleTarget | undefined,
    decision: (tx: Transaction) => Refused | undefined,
  ): Promise<{ pool: api.Pool }> {
    requireIdentity(mutation.call);
    const target = await backends.store.read(targetAfter);
    if (target) await requireMayScale(backends, mutation.call, target);
    const json = await change(mutation, (tx) => {
      const checked = targetKey(targetAfter(tx.registry)) === targetKey(target);
      const refused = checked
        ? decision(tx)
        : refuse("ETAG_MISMATCH", `the target of pool "${name}" changed first: read it again`);
      return refused ?? api.Pool.toJSON(entryMessage(present(tx.picture().entries.get(name))));
    });
    return { pool: api.Pool.fromJSON(json) };
  }

  return {
    async createPool(request, call) {
      const pool = present(request.pool);
      const spec = poolSpecOf(pool);
      return changePool(
        { request, call },
        pool.name,
        () => spec.target,
        (tx) => definitions.createPool(tx, pool.name, spec),
      );
    },

    async updatePool(request, call) {
      const pool = present(request.pool);
      const fields = poolChangeOf(pool, request.updateMask);
      // A pool's rules and selector decide what becomes of the target that it keeps.
      const targetAfter = ({ pools }: Registry) =>
        ({ ...pools.get(pool.name)?.spec, ...fields }).target;
      return changePool({ request, call }, pool.name, targetAfter, (tx) =>
        definitions.updatePool(tx, pool, fields),
      );
    },

    async deletePool(request, call) {
      await change({ request, call }, (tx) =>
        definitions.deletePool(tx, request.name, request.etag),
      );
      return {};
    },

    async putMachineType(request, call) {
      const { name, labels, etag, resources: written } = present(request.machineType);
      const resources = quantitiesOf(written, "machine_type.resources", name);
      const machineType = await change({ request, call }, (tx) => {
        const put = definitions.putMachineType(tx, { name, resources, labels }, etag);
        return isRefused(put) ? put : machineTypeMessage(put, "ORIGIN_API");
      });
      return { machineType };
    },

    async deleteMachineType(request, call) {
      await change({ request, call }, (tx) =>
        definitions.deleteMachineType(tx, request.name, request.etag),
      );
      return {};
    },

    async putReservation(request, call) {
      const { pool, name, count, etag, resources: written } = present(request.reservation);
      const resources = quantitiesOf(written, "reservation.resources", name);
      const reservation = await change({ request, call }, (tx) => {
        const put = definitions.putReservation(tx, { pool, name, resources, count }, etag);
        return isRefused(put) ? put : reservationMessage(put, "ORIGIN_API");
      });
      return { reservation };
    },

    async deleteReservation(request, call) {
      await change({ request, call }, (tx) => definitions.deleteReservation(tx, request));
      return {};
    },
  };
}
