import type { ObjectRef } from "./objects.ts";
import type {
  ApplyOptions,
  Body,
  DeleteOptions,
  GetOptions,
  PatchOptions,
  Selection,
  WatchOptions,
  WriteOptions,
} from "./options.ts";
import { collectionPath, homePath, objectPath, queryString, type Resource } from "./paths.ts";
import type { Stream } from "./transport/exchange.ts";
import type { Request } from "./transport/transport.ts";

/** A request, once discovery has said where its kind is served. */
export type Call = (resource: Resource) => Request;

const FIELD_MANAGER = "paddock";
const PAGE_SIZE = 500;
// Plain JSON follows, for an aggregated API that cannot give metadata alone.
const METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST = METADATA.replace("Metadata", "MetadataList");
const PATCH_TYPES = {
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  json: "application/json-patch+json",
};

/** Each of the client's operations in HTTP. */
export const calls = {
  get(ref: ObjectRef, options: GetOptions): Call {
    return (resource) => ({
      method: "GET",
      path: objectPath(resource, ref, options.subresource),
      accept: acceptOf(options),
      repeatable: true,
    });
  },

  page(token: string | undefined, options: Selection & { pageSize?: number | undefined }): Call {
    const { namespace, labelSelector, fieldSelector, pageSize: limit = PAGE_SIZE } = options;
    const query = queryString({ labelSelector, fieldSelector, limit, continue: token });
    return (resource) => ({
      method: "GET",
      path: collectionPath(resource, namespace) + query,
      accept: options.metadataOnly ? METADATA_LIST : undefined,
      repeatable: true,
    });
  },

  watch(stream: Stream, timeoutSeconds: number, options: WatchOptions): Call {
    const query = queryString({
      watch: true,
      allowWatchBookmarks: true,
      timeoutSeconds,
      resourceVersion: options.resourceVersion,
      labelSelector: options.labelSelector,
      fieldSelector: options.fieldSelector,
    });
    return (resource) => ({
      method: "GET",
      path: collectionPath(resource, options.namespace) + query,
      accept: acceptOf(options),
      repeatable: true,
      stream,
    });
  },

  create(ref: Partial<ObjectRef>, body: Body, options: WriteOptions): Call {
    const { subresource } = options;
    return (resource) => ({
      method: "POST",
      path:
        (subresource ? objectPath(resource, ref, subresource) : homePath(resource, ref.namespace)) +
        writeQuery(options),
      accept: acceptOf(options),
      body,
      repeatable: options.dryRun === true,
    });
  },

  replace(ref: ObjectRef, body: Body, options: WriteOptions): Call {
    return (resource) => ({
      method: "PUT",
      path: objectPath(resource, ref, options.subresource) + writeQuery(options),
      accept: acceptOf(options),
      body,
      repeatable: true,
    });
  },

  patch(ref: ObjectRef, body: Body, options: PatchOptions): Call {
    const { type = "merge" } = options;
    return (resource) => ({
      method: "PATCH",
      path: objectPath(resource, ref, options.subresource) + writeQuery(options),
      accept: acceptOf(options),
      contentType: PATCH_TYPES[type],
      body,
      // A JSON patch can append to a list, or remove from one by position.
      repeatable: type !== "json" || options.dryRun === true,
    });
  },

  apply(ref: ObjectRef, body: Body, options: ApplyOptions): Call {
    return (resource) => ({
      method: "PATCH",
      path: objectPath(resource, ref, options.subresource) + writeQuery(options, options.force),
      accept: acceptOf(options),
      contentType: "application/apply-patch+yaml",
      body,
      repeatable: true,
    });
  },

  delete(ref: ObjectRef, options: DeleteOptions): Call {
    const { propagationPolicy = "Background", uid, resourceVersion, dryRun } = options;
    return (resource) => ({
      method: "DELETE",
      path: objectPath(resource, ref),
      // With a body, the server ignores the query, so even the dry run goes here.
      body: {
        apiVersion: "v1",
        kind: "DeleteOptions",
        propagationPolicy,
        gracePeriodSeconds: options.gracePeriodSeconds,
        preconditions: { uid, resourceVersion },
        dryRun: dryRun ? ["All"] : undefined,
      },
      // Without a precondition, a second try could delete the object's successor.
      repeatable: Boolean(uid || resourceVersion || dryRun),
    });
  },
};

function acceptOf({ metadataOnly }: Pick<GetOptions, "metadataOnly">): string | undefined {
  return metadataOnly ? METADATA : undefined;
}

function writeQuery(options: WriteOptions, force?: boolean): string {
  const { fieldManager = FIELD_MANAGER, fieldValidation, dryRun } = options;
  return queryString({ fieldManager, fieldValidation, force, dryRun: dryRun && "All" });
}
