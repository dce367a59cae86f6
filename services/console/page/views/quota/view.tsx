import { Page } from "../../ui/index.ts";

export function QuotaView() {
  return <Page title="Quota" />;
}
