import { badReply, isKubeError } from "../errors.ts";
import { versionPath } from "../paths.ts";
import type { Headers } from "../transport/headers.ts";
import { jsonOf, type Transport } from "../transport/transport.ts";
import {
  aggregatedVersions,
  type RootDocument,
  type ServedVersion,
  type VersionDocument,
  versionResources,
} from "./documents.ts";

const ACCEPT = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat("application/json")
  .join(",");
const TIMEOUT_MS = 15_000;

/** Every API version that the cluster lists, each group's preferred one first. */
export async function fetchVersions(
  transport: Transport,
  impersonation: Headers | undefined,
): Promise<ServedVersion[]> {
  const get = async (path: string, accept?: string): Promise<object> => {
    const request = { method: "GET", path, accept, repeatable: true } as const;
    return jsonOf(await transport.send(request, impersonation, { timeoutMs: TIMEOUT_MS }));
  };

  const fetchVersion = async (apiVersion: string): Promise<ServedVersion> => {
    try {
      const document: VersionDocument = await get(versionPath(apiVersion));
      return { apiVersion, resources: versionResources(apiVersion, document) };
    } catch (error) {
      if (!isKubeError(error)) throw error;
      return { apiVersion, resources: error.status === 404 ? [] : undefined };
    }
  };

  const fetchRoot = async (path: string): Promise<ServedVersion[]> => {
    const { items, versions, groups }: RootDocument = await get(path, ACCEPT);
    if (items !== undefined) return (items ?? []).flatMap(aggregatedVersions);
    const names = versions ?? groups?.flatMap((one) => one.versions.map((v) => v.groupVersion));
    if (!names) throw badReply(`for ${path} lists no APIs`);
    return Promise.all(names.map(fetchVersion));
  };

  return (await Promise.all([fetchRoot("/api"), fetchRoot("/apis")])).flat();
}
