import { Page } from "../../ui/index.ts";

export function EventsView() {
  return <Page title="Events" />;
}
