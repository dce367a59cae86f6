import { grows } from "../domain/admitting.ts";
import { SINGLETON_NAME } from "../domain/hierarchy/names.ts";
import type { ResourceQuota } from "../domain/hierarchy/objects.ts";
import { type Pod, sightPod, sightSingleton, sightStoredPod } from "../domain/sightings.ts";
import { type AdmissionHandler, ALLOW, deny } from "../webhook/admission.ts";
import { Gate, type GateParts } from "./gate.ts";

/** Only its quota admission asks for more. The controller manager reports what already exists. */
const API_SERVER = "system:apiserver";

const MISPLACED = deny(400, "the object's namespace is missing, or differs from the request's");

export interface AdmissionHandlers {
  readonly admitPod: AdmissionHandler<Pod>;
  readonly admitStatus: AdmissionHandler<ResourceQuota>;
}

export function admissionHandlers(parts: GateParts): AdmissionHandlers {
  const gate = new Gate(parts);
  return {
    admitPod(request, call) {
      const { operation, subresource, namespace, object, oldObject } = request;
      const isCreate = operation === "CREATE" && subresource === "";
      const isResize = operation === "UPDATE" && subresource === "resize";
      if (!object || !(isCreate || isResize)) return ALLOW;
      if (object.metadata.namespace !== namespace) return MISPLACED;

      const nowMs = parts.clock.now();
      const user = request.user.username;
      const wanted = sightPod(object, nowMs);
      if (isCreate) return gate.pass({ user, wanted, newPod: object }, request, call);
      const admission = { user, wanted, stored: oldObject && sightStoredPod(oldObject, nowMs) };
      return grows(admission) ? gate.pass(admission, request, call) : ALLOW;
    },

    admitStatus(request, call) {
      const { name, namespace, user, object, oldObject } = request;
      const isAdmission = name === SINGLETON_NAME && user.username === API_SERVER;
      if (!isAdmission || !object || !oldObject) return ALLOW;
      if (object.metadata.namespace !== namespace) return MISPLACED;

      const [wanted, stored] = [sightSingleton(object), sightSingleton(oldObject)];
      const admission = { user: user.username, wanted, stored };
      return grows(admission) ? gate.pass(admission, request, call) : ALLOW;
    },
  };
}
