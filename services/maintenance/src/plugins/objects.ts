import { isKubeError, type KubeClient } from "@paddock/kube";
import { nameKey, type ObjectRef } from "@paddock/kube/objects";
import { messageOf } from "@paddock/runtime/errors";
import type { Fact, ObjectTarget } from "../domain/checks/types.ts";
import { renderJson } from "../domain/template/json.ts";
import { bypassesSlots, USE_EVICTION } from "../domain/triggers/edit.ts";
import type { ObjectPatch } from "../domain/triggers/types.ts";
import type { Render } from "./render.ts";

export async function readObject(
  kube: KubeClient,
  target: ObjectTarget,
  render: Render,
  signal: AbortSignal,
): Promise<Fact> {
  const ref = await locate(target, render);
  return { kind: "object", ref, object: await kube.find(ref, { signal }) };
}

export async function patchObject(
  kube: KubeClient,
  patch: ObjectPatch,
  render: Render,
  signal: AbortSignal,
): Promise<void> {
  const ref = await locate(patch.target, render);
  const body = JSON.stringify(await renderJson(patch.body, render));
  // Variables and templates can hide that from the check at load.
  if (bypassesSlots(ref, body)) throw new Error(`its patch ${USE_EVICTION}`);
  const { patchType: type, subresource } = patch;
  try {
    // Strict, or a misspelt field would be dropped and the node would move on as if it were set.
    await kube.patch(ref, body, { type, subresource, fieldValidation: "Strict", signal });
  } catch (error) {
    // The server's message can quote the whole patched object.
    const cause =
      ref.kind === "Secret" && isKubeError(error) ? error.reason : briefly(messageOf(error));
    // oxlint-disable-next-line preserve-caught-error -- For the same reason.
    throw new Error(`cannot patch ${ref.kind} ${nameKey(ref)}: ${cause}`);
  }
}

/** The reason comes after any quoted object. */
function briefly(message: string): string {
  return message.replace(/Invalid value: "\{.*\}": /s, "").slice(0, 500);
}

async function locate(
  { apiVersion, kind, namespace, name }: ObjectTarget,
  render: Render,
): Promise<ObjectRef> {
  const ref = { apiVersion, kind, name: (await render(name)).trim() };
  return namespace ? { namespace: (await render(namespace)).trim(), ...ref } : ref;
}
