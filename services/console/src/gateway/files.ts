import { createHash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { extname } from "node:path";
import { gzipSync } from "node:zlib";

const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

interface File {
  readonly type: string;
  readonly text: string;
  readonly gzipped: Buffer;
  readonly etag: string;
}

/** Serves the page's files under /assets/, and the page itself at any view's URL. */
export function pageServer() {
  const files = new Map<string, File>();

  /** The bundle's files never change. From source, they are built again for each visit. */
  async function refresh(): Promise<void> {
    const { pageFiles } = await import("../page.ts");
    for (const [name, text] of Object.entries(await pageFiles())) {
      if (files.get(name)?.text === text) continue;
      const etag = `W/"${createHash("sha256").update(text).digest("base64url")}"`;
      const type = TYPES[extname(name)] ?? "application/octet-stream";
      files.set(name, { type, text, gzipped: gzipSync(text), etag });
    }
  }

  return async (path: string, { headers }: IncomingMessage, response: ServerResponse) => {
    const asset = /^\/assets\/(.*)/.exec(path)?.[1];
    if (asset === undefined || files.size === 0) await refresh();
    const file = files.get(asset ?? "index.html");
    if (!file) return void response.writeHead(404).end();
    const common = { etag: file.etag, "cache-control": "no-cache", vary: "accept-encoding" };
    if (headers["if-none-match"] === file.etag) return void response.writeHead(304, common).end();
    const gzip = /\bgzip\b/.test(headers["accept-encoding"] ?? "");
    const encoding = gzip ? { "content-encoding": "gzip" } : {};
    response.writeHead(200, { ...common, ...encoding, "content-type": file.type });
    response.end(gzip ? file.gzipped : file.text);
  };
}
