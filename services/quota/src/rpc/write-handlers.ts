// The calls that change Kubernetes objects. The ledger hears of those as it does of kubectl's.
import type { KubeClient, WriteOptions } from "@paddock/kube";
import { causeOf, invalidField, requireIdentity } from "@paddock/runtime";
import { type Mutation, writeOptionsOf } from "@paddock/store";
import { CATCH_UP_MS } from "../admission/gate.ts";
import { HRQ } from "../domain/hierarchy/names.ts";
import { pendingFor } from "../domain/judging.ts";
import { type Ledger, termsOf } from "../domain/ledger.ts";
import { quotaFrom } from "../domain/mirroring.ts";
import { quotaNotFound } from "../domain/refusals.ts";
import { overrunsAfterMove } from "../domain/reports.ts";
import { AUDIT_ANNOTATION, quotaKey } from "../domain/rows.ts";
import type { Edit } from "../domain/transaction.ts";
import { createSubnamespace, deleteQuota, moveNamespace, setQuota } from "../hierarchy/writes.ts";
import { namespaceMessage, quotaMessage } from "../wire/messages.ts";
import { accepted, type Handlers, inCluster, type Backends } from "./calls.ts";

interface EditCall extends Mutation {
  readonly edit: Omit<Edit, "method">;
}

interface Writing {
  readonly client: KubeClient;
  readonly options: WriteOptions;
  /** Gives the ledger a little time to show the write, so that the caller's next read does. */
  readonly untilLedger: (shows: (ledger: Ledger) => boolean) => Promise<unknown>;
}

export function writeHandlers(
  backends: Backends,
): Handlers<"setQuota" | "deleteQuota" | "createNamespace" | "moveNamespace"> {
  const { store, rules } = backends;
  const namespaceNow = (ledger: Ledger, name: string) => {
    const row = ledger.namespaces.get(name);
    return row && namespaceMessage(ledger, row);
  };
  return {
    setQuota: (request, call) =>
      once(
        backends,
        { edit: quotaEdit(request), request, call },
        async ({ client, options, untilLedger }) => {
          const { namespace, name, scoping, audit } = request;
          if (rules.excluded.has(namespace)) {
            throw invalidField(
              "namespace",
              `"${namespace}" is excluded, so no quota applies there`,
            );
          }
          const setsNoLimit = Object.keys(request.hard).length === 0;
          if (setsNoLimit && !(await client.find({ ...HRQ, namespace, name }, options))) {
            accepted(quotaNotFound(namespace, name));
          }
          const hard = {
            ...request.hard,
            ...Object.fromEntries(request.remove.map((n) => [n, null])),
          };
          const scopes = scoping && {
            scopes: scoping.scopes,
            scopeSelector: { matchExpressions: scoping.scopeSelector },
          };
          const change = { namespace, name, hard, audit, ...scopes };
          const { quota: written, warnings } = await setQuota(client, change, options);

          const annotated = written.metadata.annotations?.[AUDIT_ANNOTATION] === "true";
          const spec = written.spec ?? {};
          const wanted = quotaFrom({ namespace, name, spec, audit: annotated || store.auditsAll });
          await untilLedger((ledger) => {
            const row = ledger.quotas.get(quotaKey(wanted));
            return termsOf(row) === termsOf(wanted) && !row?.counting;
          });
          return store.read((ledger) => {
            const row = ledger.quotas.get(quotaKey(wanted));
            const quota = quotaMessage(ledger, { ...wanted, counting: row?.counting ?? true });
            return { quota, warnings };
          });
        },
      ),

    deleteQuota: (request, call) =>
      once(backends, { edit: quotaEdit(request), request, call }, async (writing) => {
        const { namespace, name } = request;
        const existed = await deleteQuota(writing.client, { namespace, name }, writing.options);
        if (!existed) accepted(quotaNotFound(namespace, name));
        await writing.untilLedger((ledger) => !ledger.quotas.get(quotaKey(request)));
        return {};
      }),

    createNamespace: (request, call) =>
      once(backends, { edit: treeEdit(request), request, call }, async (writing) => {
        const { name, parent, validateOnly } = request;
        await createSubnamespace(writing.client, { name, parent }, writing.options);
        await writing.untilLedger((ledger) => !pendingFor(ledger, name));
        if (validateOnly) return {};
        return store.read((ledger) => ({ namespace: namespaceNow(ledger, name) }));
      }),

    moveNamespace: (request, call) =>
      once(backends, { edit: treeEdit(request), request, call }, async (writing) => {
        const { name } = request;
        const parent = request.parent || undefined;
        await moveNamespace(writing.client, { name, parent }, writing.options);
        await writing.untilLedger(
          (ledger) => ledger.namespaces.get(name)?.parent === parent && !pendingFor(ledger, name),
        );
        return store.read((ledger) => ({
          namespace: namespaceNow(ledger, name),
          warnings: parent === undefined ? [] : overrunsAfterMove(ledger, name, parent),
        }));
      }),
  };
}

function quotaEdit({ namespace, name }: { namespace: string; name: string }): EditCall["edit"] {
  return { namespace, quota: name };
}

function treeEdit({ name, parent }: { name: string; parent: string }): EditCall["edit"] {
  return { namespace: name, parent };
}

/**
 * Writes to the cluster as the caller, unless this request id has been answered before. A crash
 * between the write and the record of its answer only repeats a write that can be repeated.
 */
async function once<Answer extends object>(
  { store, cluster }: Backends,
  { edit, request, call }: EditCall,
  write: (writing: Writing) => Promise<Answer>,
): Promise<Answer> {
  requireIdentity(call);
  const { caller, method, signal, trace } = call;
  const { replay, dryRun = false } = writeOptionsOf({ request, call });
  const cause = causeOf(call);
  const earlier =
    replay && (await store.decide<Answer | null>(cause, () => null, { replay, dryRun: true }));
  if (earlier) return earlier;

  const answer = await inCluster(() =>
    write({
      client: cluster.asCaller(caller),
      options: { signal, trace, dryRun },
      untilLedger: async (shows) => dryRun || store.until(shows, CATCH_UP_MS, signal),
    }),
  );
  if (dryRun) return answer;
  return store.decide(
    cause,
    (tx) => {
      tx.emit({ entity: "edit", verb: "written", edit: { method, ...edit } });
      return answer;
    },
    { replay },
  );
}
