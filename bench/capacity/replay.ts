// Stands in for an API server: it replays the generated lists, and streams pod changes when asked.
// Every page is made beforehand, so that listing is as fast as a client can read.
import { createServer, type ServerResponse } from "node:http";
import { parseArgs } from "node:util";
import { DAEMON_SETS, daemonSetAt, namespaceAt, NAMESPACES } from "./fleet.ts";
import { MARK, nodeAt, podAt } from "./fleet.ts";

const PAGE_SIZE = 500;

const { values } = parseArgs({
  options: { "port-base": { type: "string" }, nodes: { type: "string" }, pods: { type: "string" } },
});
const port = Number(values["port-base"]);
const [nodes, pods] = [Number(values.nodes), Number(values.pods)];

const resource = (name: string, kind: string, namespaced: boolean) => {
  return { name, kind, namespaced, verbs: ["list", "watch"] };
};
const documents = new Map<string, object>([
  ["/api", { versions: ["v1"] }],
  ["/apis", { groups: [{ versions: [{ groupVersion: "apps/v1" }] }] }],
  ["/apis/apps/v1", { resources: [resource("daemonsets", "DaemonSet", true)] }],
  [
    "/api/v1",
    {
      resources: [
        resource("nodes", "Node", false),
        resource("namespaces", "Namespace", false),
        resource("pods", "Pod", true),
      ],
    },
  ],
]);
const lists = new Map([
  ["/api/v1/nodes", pagesOf(nodes, nodeAt)],
  ["/api/v1/namespaces", pagesOf(NAMESPACES, namespaceAt)],
  ["/api/v1/pods", pagesOf(pods, (at) => podAt(at, nodes))],
  ["/apis/apps/v1/daemonsets", pagesOf(DAEMON_SETS.length, daemonSetAt)],
]);

/** Each burst of changes, with the version that it ends at. A watch that resumes gets the later ones. */
const bursts: { version: number; events: Buffer }[] = [];
const podWatches = new Set<ServerResponse>();
let version = 1;
let prepared: Buffer | undefined;

function pagesOf(count: number, make: (at: number) => object): Buffer[] {
  const pages = Math.max(1, Math.ceil(count / PAGE_SIZE));
  return Array.from({ length: pages }, (_, page) => {
    const length = Math.min(PAGE_SIZE, count - page * PAGE_SIZE);
    const items = Array.from({ length }, (_item, at) => make(page * PAGE_SIZE + at));
    const metadata = { resourceVersion: "1", continue: page + 1 < pages ? `${page + 1}` : "" };
    return Buffer.from(JSON.stringify({ metadata, items }));
  });
}

/** Resizes pods all over the cluster, and last of all gives pod 0 the mark. */
function changesOf(count: number, mark: string): Buffer {
  const events = Array.from({ length: count }, (_, step) => {
    version++;
    const pod =
      step < count - 1
        ? podAt(1 + ((version * 7919) % (pods - 1)), nodes, version, {
            cpu: `${1 + (version % 9)}50m`,
          })
        : podAt(0, nodes, version, { [MARK]: mark });
    const object = Object.assign(pod, { apiVersion: "v1", kind: "Pod" });
    return `${JSON.stringify({ type: "MODIFIED", object })}\n`;
  });
  return Buffer.from(events.join(""));
}

function watch({ pathname, searchParams }: URL, response: ServerResponse): void {
  response.flushHeaders();
  const endMs = 1000 * Number(searchParams.get("timeoutSeconds"));
  const timer = setTimeout(() => (podWatches.delete(response), response.end()), endMs);
  response.on("close", () => (podWatches.delete(response), clearTimeout(timer)));
  if (pathname !== "/api/v1/pods") return;
  const from = Number(searchParams.get("resourceVersion"));
  for (const burst of bursts) if (burst.version > from) response.write(burst.events);
  podWatches.add(response);
}

createServer((request, response) => {
  const url = new URL(request.url ?? "", "http://replay");
  const { pathname, searchParams } = url;
  const page = lists.get(pathname)?.[Number(searchParams.get("continue"))];
  const document = documents.get(pathname);
  response.setHeader("content-type", "application/json");
  if (page && searchParams.has("watch")) watch(url, response);
  else if (page ?? document) response.end(page ?? JSON.stringify(document));
  else response.writeHead(404).end(JSON.stringify({ kind: "Status", reason: "NotFound" }));
}).listen(port, "127.0.0.1");

createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url ?? "", "http://replay");
  if (pathname === "/prepare") {
    prepared = changesOf(Number(searchParams.get("count")), searchParams.get("mark") ?? "");
  } else if (pathname === "/send" && prepared) {
    bursts.push({ version, events: prepared });
    for (const each of podWatches) each.write(prepared);
  }
  const bytes = [...lists.values()].flat().reduce((sum, { length }) => sum + length, 0);
  response.end(`list_bytes ${bytes}\n`);
}).listen(port + 2, "127.0.0.1");
