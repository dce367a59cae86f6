import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { asCallError } from "../api/index.ts";
import { Empty, Page } from "../ui/index.ts";

/** A fault in one view leaves the others within reach. */
export function Boundary({ children }: { children: ComponentChildren }) {
  const error: unknown = useErrorBoundary((thrown) => reportError(thrown))[0];
  if (error === undefined) return <>{children}</>;
  return (
    <Page title="Something went wrong">
      <Empty icon="alert" title="This view could not be drawn" command={asCallError(error).message}>
        This is a bug in the console. Reload the page to try again.
      </Empty>
    </Page>
  );
}
