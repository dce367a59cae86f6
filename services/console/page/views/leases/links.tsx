import type { ComponentChildren } from "preact";
import { hrefWith } from "../../router.ts";

type Subject = { lease: string } | { resource: string };

/** Opens a lease's or a resource's details over the list that is shown. */
export function detailsHref(subject?: Subject): string {
  return hrefWith({ lease: undefined, resource: undefined, ...subject });
}

export function DetailsLink({ children, ...subject }: Subject & { children: ComponentChildren }) {
  return (
    <a class="truncate" href={detailsHref(subject)}>
      {children}
    </a>
  );
}
