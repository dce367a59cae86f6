import "./maintenance.css";
import { useParam, useRoute } from "../../router.ts";
import { NodeDrawer } from "./node.tsx";
import { Overview } from "./overview.tsx";
import { RolloutPage } from "./rollout.tsx";

/** `/maintenance` and `/maintenance/requests/ID`. On either, `?node=NAME` opens a node. */
export function MaintenanceView() {
  const [kind, id] = useRoute().path;
  const [node] = useParam("node");
  return (
    <>
      {kind === "requests" && id ? <RolloutPage key={id} id={id} /> : <Overview />}
      {node && <NodeDrawer key={node} name={node} />}
    </>
  );
}
