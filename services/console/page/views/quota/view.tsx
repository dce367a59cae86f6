import "./quota.css";
import { useRoute } from "../../router.ts";
import { NamespacePage } from "./namespace.tsx";
import { Overview } from "./overview.tsx";

/** `/quota` and `/quota/NAMESPACE`. */
export function QuotaView() {
  const [name] = useRoute().path;
  return name ? <NamespacePage key={name} name={name} /> : <Overview />;
}
