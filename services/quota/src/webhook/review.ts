import { isRecord, type KubeObject } from "@paddock/kube";
import type { Denial } from "../domain/hierarchy/denial.ts";
import type { AdmissionRequest, UserInfo, Verdict } from "./admission.ts";

const V1 = "admission.k8s.io/v1";
const VERSIONS = [V1, "admission.k8s.io/v1beta1"];
const OPERATIONS = ["CREATE", "UPDATE", "DELETE", "CONNECT"] as const;

const REASONS: Record<Denial["code"], string> = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  409: "Conflict",
  413: "RequestEntityTooLarge",
  422: "Invalid",
  503: "ServiceUnavailable",
};

/** What an answer must repeat for the API server to accept it. */
export interface Envelope {
  readonly apiVersion: string;
  readonly uid: string;
}

export const NO_ENVELOPE: Envelope = { apiVersion: V1, uid: "" };

export type Review =
  | { readonly envelope: Envelope; readonly request: AdmissionRequest }
  | { readonly envelope: Envelope; readonly problem: string };

class Malformed extends Error {}

/** A problem names the field and never quotes the body, which can hold a pod's secrets. */
export function parseReview(body: string): Review {
  let envelope = NO_ENVELOPE;
  try {
    const { apiVersion, kind, request } = record(parseJson(body), "the body");
    if (kind !== "AdmissionReview") throw new Malformed("kind must be AdmissionReview");
    const version = VERSIONS.find((known) => known === apiVersion);
    if (!version) throw new Malformed(`apiVersion must be ${VERSIONS.join(" or ")}`);
    const fields = record(request, "request");
    envelope = { apiVersion: version, uid: required(fields.uid, "request.uid") };
    return { envelope, request: requestOf(envelope.uid, fields) };
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    return { envelope, problem: `malformed AdmissionReview: ${error.message}` };
  }
}

export function formatReview({ apiVersion, uid }: Envelope, verdict: Verdict): string {
  const response = verdict.allowed
    ? {
        uid,
        allowed: true,
        warnings: verdict.warnings,
        patchType: verdict.patch && "JSONPatch",
        patch: verdict.patch && Buffer.from(JSON.stringify(verdict.patch)).toString("base64"),
      }
    : { uid, allowed: false, status: statusOf(verdict.denial) };
  return JSON.stringify({ apiVersion, kind: "AdmissionReview", response });
}

function statusOf({ code, message, field }: Denial): object {
  const details = field && { causes: [{ reason: "FieldValueInvalid", field, message }] };
  return { status: "Failure", code, reason: REASONS[code], message, details };
}

function requestOf(uid: string, fields: Record<string, unknown>): AdmissionRequest {
  const operation = OPERATIONS.find((known) => known === fields.operation);
  if (!operation) throw new Malformed(`request.operation must be one of ${OPERATIONS.join(", ")}`);
  const { dryRun = false, options } = fields;
  if (typeof dryRun !== "boolean") throw new Malformed("request.dryRun must be true or false");
  const writes = operation === "CREATE" || operation === "UPDATE";
  const replaces = operation === "UPDATE" || operation === "DELETE";
  const object = writes ? objectOf(fields.object, "request.object") : undefined;
  const oldObject = replaces ? objectOf(fields.oldObject, "request.oldObject") : undefined;
  return {
    uid,
    operation,
    resource: required(record(fields.resource, "request.resource").resource, "request.resource"),
    subresource: text(fields.subResource, "request.subResource"),
    namespace: text(fields.namespace, "request.namespace"),
    fieldManager: isRecord(options) ? text(options.fieldManager, "request.options") : "",
    // The request has no name for a generated one, nor when a whole collection is deleted.
    name: (object ?? oldObject)?.metadata.name || text(fields.name, "request.name"),
    user: userOf(record(fields.userInfo, "request.userInfo")),
    dryRun,
    object,
    oldObject,
  };
}

function userOf({ username, uid, groups, extra }: Record<string, unknown>): UserInfo {
  const extras = extra == null ? undefined : record(extra, "request.userInfo.extra");
  for (const key in extras) texts(extras[key], "request.userInfo.extra");
  return {
    username: text(username, "request.userInfo.username"),
    uid: text(uid, "request.userInfo.uid") || undefined,
    groups: texts(groups, "request.userInfo.groups"),
    extra: extras as UserInfo["extra"],
  };
}

function objectOf(value: unknown, field: string): KubeObject {
  const metadata = record(record(value, field).metadata, `${field}.metadata`);
  for (const key of ["name", "namespace", "uid"]) text(metadata[key], `${field}.metadata.${key}`);
  for (const key of ["labels", "annotations"]) {
    const path = `${field}.metadata.${key}`;
    if (metadata[key] != null) texts(Object.values(record(metadata[key], path)), path);
  }
  return value as KubeObject;
}

function parseJson(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    throw new Malformed("the body is not JSON");
  }
}

function record(value: unknown, field: string): Record<string, unknown> {
  if (!isRecord(value)) throw new Malformed(`${field} must be an object`);
  return value;
}

function text(value: unknown, field: string): string {
  if (value == null) return "";
  if (typeof value !== "string") throw new Malformed(`${field} must be a string`);
  return value;
}

function required(value: unknown, field: string): string {
  const given = text(value, field);
  if (given === "") throw new Malformed(`${field} is required`);
  return given;
}

function texts(value: unknown, field: string): string[] {
  if (value == null) return [];
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return value;
  throw new Malformed(`${field} must hold only strings`);
}
