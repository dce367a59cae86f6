import { Store, useStore } from "./store.ts";

/** `/leases/gpu?q=ann` has the view `leases`, the path `["gpu"]` and the parameter `q`. */
export interface Route {
  readonly view: string;
  readonly path: readonly string[];
  readonly params: URLSearchParams;
}

/** An undefined or empty value leaves its parameter out. */
type Params = Readonly<Record<string, string | undefined>>;

const route = new Store(readLocation());

function readLocation(): Route {
  const [view = "fleet", ...path] = location.pathname.split("/").filter(Boolean).map(decode);
  return { view, path, params: new URLSearchParams(location.search) };
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export function useRoute(): Route {
  return useStore(route);
}

/** A parameter of the URL, such as the search. Setting it adds nothing to the history. */
export function useParam(name: string): [string, (value: string) => void] {
  const value = useRoute().params.get(name) ?? "";
  return [value, (next) => navigate(hrefWith({ [name]: next }), { replace: true })];
}

export function href(segments: readonly string[], params: Params = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) if (value) query.set(name, value);
  return `/${segments.map(encodeURIComponent).join("/")}${query.size > 0 ? `?${query}` : ""}`;
}

/** The present URL, with some parameters changed. */
export function hrefWith(changes: Params): string {
  const { view, path, params } = route.value;
  return href([view, ...path], { ...Object.fromEntries(params), ...changes });
}

/** Where a blocker's ref, such as `lease/01k2…`, is shown. Undefined if no view has its kind. */
export function hrefOfRef(ref: string): string | undefined {
  const [kind, ...rest] = ref.split("/");
  const name = rest.join("/");
  if (name === "") return undefined;
  switch (kind) {
    case "node":
      return href(["fleet"], { node: name });
    case "lease":
    case "resource":
      return href(["leases"], { [kind]: name });
    case "type":
      return href(["leases", name]);
    case "request":
      return href(["maintenance", "requests", name]);
    case "budget":
      return href(["maintenance"], { q: rest[0] });
    case "pool":
      return href(["capacity", "pools", name]);
    case "run":
    case "set":
      return href(["graphs", `${kind}s`, name]);
    case "quota":
    case "namespace":
      return href(["quota", ...rest.slice(0, 1)]);
    default:
      return undefined;
  }
}

export function navigate(to: string, { replace = false } = {}): void {
  const from = location.pathname;
  history[replace ? "replaceState" : "pushState"](null, "", to);
  route.set(readLocation());
  if (replace || location.pathname === from) return;
  scrollTo(0, 0);
  // If the link that had the focus goes with the old page, the keyboard would lose its place.
  setTimeout(() => {
    if (document.activeElement !== document.body) return;
    document.querySelector("main")?.focus({ preventScroll: true });
  });
}

/** Makes every plain link within the page change the route without loading anything. */
export function followLinks(): void {
  addEventListener("popstate", () => route.set(readLocation()));
  addEventListener("click", (event) => {
    if (event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey) return;
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const to = link?.getAttribute("href");
    if (!to?.startsWith("/") || link?.hasAttribute("target")) return;
    event.preventDefault();
    navigate(to);
  });
}
