import type { Template } from "./types.ts";

/** JSON whose texts are templates. What they give stays text, and cannot change the structure. */
export type JsonTemplate =
  | { readonly kind: "literal"; readonly value: string | number | boolean | null }
  | { readonly kind: "template"; readonly template: Template }
  | { readonly kind: "list"; readonly items: readonly JsonTemplate[] }
  | { readonly kind: "map"; readonly entries: ReadonlyMap<string, JsonTemplate> };

export async function renderJson(
  json: JsonTemplate,
  render: (template: Template) => Promise<string>,
): Promise<unknown> {
  switch (json.kind) {
    case "literal":
      return json.value;
    case "template":
      return render(json.template);
    case "list":
      return Promise.all(json.items.map((item) => renderJson(item, render)));
    case "map": {
      const entries = [...json.entries].map(
        async ([key, value]) => [key, await renderJson(value, render)] as const,
      );
      return Object.fromEntries(await Promise.all(entries));
    }
  }
}
