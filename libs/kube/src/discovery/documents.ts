import { groupOf } from "../objects.ts";
import { type Resource, versionPath } from "../paths.ts";

/** `resources` is undefined for a version whose server is down. */
export interface ServedVersion {
  readonly apiVersion: string;
  readonly resources: readonly Resource[] | undefined;
}

/** What `/api` and `/apis` give: `items` if discovery is aggregated, and otherwise only names. */
export interface RootDocument {
  readonly items?: readonly AggregatedGroup[] | null;
  readonly versions?: readonly string[];
  readonly groups?: readonly { readonly versions: readonly { groupVersion: string }[] }[];
}

interface AggregatedGroup {
  readonly metadata?: { readonly name?: string };
  readonly versions?: readonly {
    readonly version: string;
    readonly freshness?: string;
    readonly resources?: readonly {
      readonly resource: string;
      readonly responseKind?: { readonly kind?: string } | null;
      readonly scope: string;
      readonly verbs?: readonly string[] | null;
      readonly subresources?: readonly { readonly subresource: string }[];
    }[];
  }[];
}

/** What one version's own path gives. Subresources are entries too, named as in `pods/status`. */
export interface VersionDocument {
  readonly resources?: readonly {
    readonly name: string;
    readonly kind: string;
    readonly namespaced: boolean;
    readonly verbs?: readonly string[] | null;
  }[];
}

export function aggregatedVersions({ metadata, versions }: AggregatedGroup): ServedVersion[] {
  const group = metadata?.name ?? "";
  return (versions ?? []).map(({ version, freshness, resources = [] }) => {
    const apiVersion = group ? `${group}/${version}` : version;
    if (freshness === "Stale") return { apiVersion, resources: undefined };
    const prefix = versionPath(apiVersion);
    return {
      apiVersion,
      resources: resources.flatMap(({ resource, responseKind, scope, verbs, subresources }) =>
        responseKind?.kind
          ? {
              apiVersion,
              group,
              kind: responseKind.kind,
              plural: resource,
              namespaced: scope === "Namespaced",
              verbs: verbs ?? [],
              subresources: subresources?.map(({ subresource }) => subresource) ?? [],
              prefix,
            }
          : [],
      ),
    };
  });
}

export function versionResources(apiVersion: string, document: VersionDocument): Resource[] {
  const entries = document.resources ?? [];
  return entries
    .filter(({ name }) => !name.includes("/"))
    .map(({ name: plural, kind, namespaced, verbs }) => ({
      apiVersion,
      group: groupOf(apiVersion),
      kind,
      plural,
      namespaced,
      verbs: verbs ?? [],
      subresources: entries
        .filter(({ name }) => name.startsWith(`${plural}/`))
        .map(({ name }) => name.slice(plural.length + 1)),
      prefix: versionPath(apiVersion),
    }));
}
