import { Page } from "../../ui/index.ts";

export function GraphsView() {
  return <Page title="Graphs" />;
}
