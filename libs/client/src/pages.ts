import type { CallOptions } from "./options.ts";

/**
 * Yields every page of a list, fetching each when it is asked for.
 *
 * @example
 * for await (const { resources } of pages(paddock.leasing.listResources, { type: "gpu" })) { … }
 */
export async function* pages<
  Request extends { pageToken?: string },
  Page extends { nextPageToken: string },
>(
  list: (request?: Request, options?: CallOptions) => Promise<Page>,
  request?: NoInfer<Request>,
  options?: CallOptions,
): AsyncIterable<Page> {
  let page = await list(request, options);
  yield page;
  while (page.nextPageToken !== "") {
    page = await list({ ...request, pageToken: page.nextPageToken } as Request, options);
    yield page;
  }
}
