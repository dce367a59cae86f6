export interface ClusterId {
  /** Of the namespace kube-system. Absent if the service may not read it. */
  readonly uid?: string | undefined;
  readonly server: string;
}

/** An address can move or be reused, so it decides only where a UID is missing. */
export function sameCluster(a: ClusterId, b: ClusterId): boolean {
  return a.uid && b.uid ? a.uid === b.uid : a.server === b.server;
}

export function describeCluster({ uid, server }: ClusterId): string {
  return uid ? `${server} (kube-system ${uid})` : server;
}
