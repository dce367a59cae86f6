// The six actions of an explicit graph. Each can be repeated after a crash or a lost answer.
import { isKubeError, type KubeError, type KubeObject } from "@paddock/kube";
import { dig, type JsonObject, mergePatch, objectAt, textAt, without } from "@paddock/kube/json";
import { parseObject } from "../domain/objects.ts";
import { sameContent } from "../domain/preview.ts";
import type { ActionStep, GraphAction } from "../domain/step.ts";
import { untilGone } from "./awaiting.ts";
import { NOT_FOUND, remove } from "./deleting.ts";
import { StepFailed, TryAgain } from "./failures.ts";
import { type Session, type Task, written, type Written } from "./session.ts";

const REPLACED = "another object has taken its name";

/** One attempt at one action. */
export class Action {
  readonly #session: Session;
  readonly #task: Task;
  readonly #step: ActionStep;
  readonly #desired: JsonObject;
  readonly #original: JsonObject | undefined;
  readonly #call: Session["call"] & Pick<Task, "trace"> & { dryRun: boolean };

  constructor(session: Session, task: Task, step: ActionStep, { dryRun }: { dryRun: boolean }) {
    this.#session = session;
    this.#task = task;
    this.#step = step;
    this.#desired = parseObject(step.json) ?? {};
    this.#original = parseObject(step.originalJson);
    this.#call = { ...session.call, trace: task.trace, dryRun };
  }

  async perform(): Promise<Written> {
    const { action } = this.#step;
    const actions: Record<GraphAction, () => Promise<Written>> = {
      CREATE: () => this.#create(),
      UPDATE: () => this.#update(),
      PATCH: () => this.#patch(),
      DELETE: () => this.#delete(),
      STATUS: () => this.#status(),
      NOOP: () => Promise.resolve({ outcome: "UNCHANGED" }),
    };
    try {
      return { before: this.#original, ...(await actions[action]()) };
    } catch (error) {
      if (isKubeError(error, "NotFound") && action !== "CREATE" && action !== "STATUS") {
        return NOT_FOUND;
      }
      if (isKubeError(error) && blamesUid(error)) throw new StepFailed("CONFLICT", REPLACED);
      throw error;
    }
  }

  async #create(): Promise<Written> {
    const { ref, subresource } = this.#step;
    try {
      const options = { ...this.#call, subresource };
      const object = await this.#session.client.create(ref, this.#body(), options);
      return subresource ? { outcome: "CREATED" } : written("CREATED", object);
    } catch (error) {
      if (!isKubeError(error, "AlreadyExists")) throw error;
    }
    const live = await this.#session.client.find(ref, this.#call);
    if (!live) throw new TryAgain("it was deleted meanwhile");
    const ours =
      this.#session.createdEarlier(this.#task, live) &&
      live.metadata.managedFields?.some(({ manager }) => manager === this.#call.fieldManager);
    return written(ours ? "CREATED" : "ALREADY_EXISTS", live);
  }

  async #update(): Promise<Written> {
    const { client } = this.#session;
    const { ref, subresource } = this.#step;
    const options = { ...this.#call, subresource };
    try {
      return await this.#changed(await client.replace(ref, this.#body(), options));
    } catch (error) {
      if (!isKubeError(error, "Conflict")) throw error;
    }
    const live = await client.get(ref, this.#call);
    if ((this.#field("uid") || live.metadata.uid) !== live.metadata.uid) {
      throw new StepFailed("CONFLICT", REPLACED);
    }
    if (this.#session.mayRepeat(this.#task) && !subresource) {
      // The version may have been used up by this very write.
      const { resourceVersion } = live.metadata;
      const metadata = { ...objectAt(this.#desired, "metadata"), resourceVersion };
      const again = { ...this.#desired, metadata };
      const result = await client.replace(ref, again, { ...options, dryRun: true });
      if (sameContent(live, result)) return written("UPDATED", live);
    }
    throw new StepFailed("CONFLICT", "it has changed since it was read: read it and try again");
  }

  async #patch(): Promise<Written> {
    const { client } = this.#session;
    const { ref, subresource } = this.#step;
    const patch = this.#patchBetween(this.#original ?? {}, this.#desired);
    if (!patch) return written("UNCHANGED", await client.get(ref, this.#call));
    return this.#changed(await client.patch(ref, patch, { ...this.#call, subresource }));
  }

  async #status(): Promise<Written> {
    const { client } = this.#session;
    const { ref } = this.#step;
    const [original, desired] = [this.#original, this.#desired];
    const rest =
      original && this.#patchBetween(without(original, "status"), without(desired, "status"));
    const patched = rest && (await client.patch(ref, rest, this.#call));
    // That patch took the last finalizer, and the object went with it.
    if (patched && isReleased(patched)) return written("UPDATED", patched);

    const base = original ?? (await client.get<JsonObject>(ref, this.#call));
    const patch = this.#patchBetween(
      { status: base.status ?? {} },
      { status: desired.status ?? {} },
    );
    if (patch) {
      return this.#changed(
        await client.patch(ref, patch, { ...this.#call, subresource: "status" }),
      );
    }
    return patched
      ? written("UPDATED", patched)
      : written("UNCHANGED", await client.get(ref, this.#call));
  }

  async #delete(): Promise<Written> {
    const { client } = this.#session;
    const { ref, removeFinalizers, propagation } = this.#step;
    let live = await client.get(ref, this.#call);
    const uid = this.#field("uid") || this.#task.vertex.uid;
    if (!uid) {
      // After a crash, the name may belong to a successor that must be left alone.
      this.#task.update({ uid: live.metadata.uid });
      await this.#task.persist();
    } else if (uid !== live.metadata.uid) {
      return { ...NOT_FOUND, note: REPLACED };
    }
    const { finalizers = [], resourceVersion } = live.metadata;
    const others = finalizers.filter((each) => !removeFinalizers.includes(each));
    if (others.length < finalizers.length) {
      const patch = { metadata: { resourceVersion, finalizers: others } };
      live = await client.patch(ref, patch, this.#call);
    }
    const how = { propagation, dryRun: this.#call.dryRun };
    return { ...(await remove(this.#session, this.#task, ref, live, how)), before: live };
  }

  /** Two subresources take a body of their own kind. */
  #body(): string | object {
    const { ref, subresource, json } = this.#step;
    const { name } = ref;
    const uid = this.#field("uid") || undefined;
    if (subresource === "eviction") {
      const deleteOptions = { preconditions: { uid } };
      return { apiVersion: "policy/v1", kind: "Eviction", metadata: { name }, deleteOptions };
    }
    if (subresource !== "scale") return json;
    const metadata = { name, uid, resourceVersion: this.#field("resourceVersion") };
    const spec = { replicas: dig(this.#desired, "spec", "replicas") };
    return { apiVersion: "autoscaling/v1", kind: "Scale", metadata, spec };
  }

  /** Undefined if nothing differs. It is bound to the object's UID, but not to its version. */
  #patchBetween(from: JsonObject, to: JsonObject): JsonObject | undefined {
    const own = (object: JsonObject): JsonObject => ({
      ...object,
      metadata: without(objectAt(object, "metadata"), ...SERVER_FIELDS),
    });
    const patch = mergePatch(own(from), own(to));
    if (Object.keys(patch).length === 0) return undefined;
    const uid = this.#field("uid");
    return uid ? { ...patch, metadata: { ...objectAt(patch, "metadata"), uid } } : patch;
  }

  async #changed(reply: KubeObject): Promise<Written> {
    const { ref } = this.#step;
    const same = reply.metadata.resourceVersion === this.#field("resourceVersion");
    const object =
      reply.kind === ref.kind ? reply : await this.#session.client.get(ref, this.#call);
    return written(same && !this.#call.dryRun ? "UNCHANGED" : "UPDATED", object);
  }

  #field(name: "uid" | "resourceVersion"): string {
    return textAt(this.#desired, "metadata", name) || textAt(this.#original, "metadata", name);
  }
}

const SERVER_FIELDS = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "managedFields",
];

function blamesUid({ reason, causes, message }: KubeError): boolean {
  if (reason === "Conflict") return message.includes("Precondition failed: UID");
  return causes.some(({ field }) => field === "metadata.uid");
}

function isReleased({ metadata }: KubeObject): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers } = metadata;
  return deletionTimestamp !== undefined && !deletionGracePeriodSeconds && !finalizers?.length;
}

export async function act(session: Session, task: Task, step: ActionStep): Promise<Written> {
  const action = new Action(session, task, step, { dryRun: false });
  for (;;) {
    const result = await session.attempt(task, step.ref, () => action.perform());
    const { outcome, object } = result;
    if (outcome !== "ALREADY_EXISTS" || !object?.metadata.deletionTimestamp) return result;
    await untilGone(session, task, step.ref, object);
    task.update({ attempts: task.vertex.attempts + 1 });
  }
}
