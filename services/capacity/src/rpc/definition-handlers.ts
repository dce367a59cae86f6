import * as api from "@paddock/api/capacity";
import { machineTypeMessage, reservationMessage } from "@paddock/capacity-model/answers";
import { present } from "@paddock/runtime";
import type { Backends } from "../backends.ts";
import * as definitions from "../domain/definitions.ts";
import { isRefused, type Refused } from "../domain/refusals.ts";
import type { Transaction } from "../domain/transaction.ts";
import { entryMessage } from "../wire/messages.ts";
import { poolChangeOf, poolSpecOf, quantitiesOf } from "../wire/requests.ts";
import { type Handlers, mutate, type Mutation, requireView } from "./calls.ts";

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
    requireView(backends);
    return mutate(backends, mutation, decision);
  }

  /** The pool is kept for a replay as JSON, which has no dates. */
  async function changePool(
    mutation: Mutation,
    name: string,
    decision: (tx: Transaction) => Refused | undefined,
  ): Promise<{ pool: api.Pool }> {
    const json = await change(mutation, (tx) => {
      const refused = decision(tx);
      return refused ?? api.Pool.toJSON(entryMessage(present(tx.picture().entries.get(name))));
    });
    return { pool: api.Pool.fromJSON(json) };
  }

  return {
    async createPool(request, call) {
      const pool = present(request.pool);
      const spec = poolSpecOf(pool);
      return changePool({ method: "CreatePool", request, call }, pool.name, (tx) =>
        definitions.createPool(tx, pool.name, spec),
      );
    },

    async updatePool(request, call) {
      const pool = present(request.pool);
      const fields = poolChangeOf(pool, request.updateMask);
      return changePool({ method: "UpdatePool", request, call }, pool.name, (tx) =>
        definitions.updatePool(tx, pool, fields),
      );
    },

    async deletePool(request, call) {
      await change({ method: "DeletePool", request, call }, (tx) =>
        definitions.deletePool(tx, request.name, request.etag),
      );
      return {};
    },

    async putMachineType(request, call) {
      const { name, labels, etag, resources: written } = present(request.machineType);
      const resources = quantitiesOf(written, "machine_type.resources", name);
      const machineType = await change({ method: "PutMachineType", request, call }, (tx) => {
        const put = definitions.putMachineType(tx, { name, resources, labels }, etag);
        return isRefused(put) ? put : machineTypeMessage(put, "SOURCE_API");
      });
      return { machineType };
    },

    async deleteMachineType(request, call) {
      await change({ method: "DeleteMachineType", request, call }, (tx) =>
        definitions.deleteMachineType(tx, request.name, request.etag),
      );
      return {};
    },

    async putReservation(request, call) {
      const { pool, name, count, etag, resources: written } = present(request.reservation);
      const resources = quantitiesOf(written, "reservation.resources", name);
      const reservation = await change({ method: "PutReservation", request, call }, (tx) => {
        const put = definitions.putReservation(tx, { pool, name, resources, count }, etag);
        return isRefused(put) ? put : reservationMessage(put, "SOURCE_API");
      });
      return { reservation };
    },

    async deleteReservation(request, call) {
      await change({ method: "DeleteReservation", request, call }, (tx) =>
        definitions.deleteReservation(tx, request),
      );
      return {};
    },
  };
}
