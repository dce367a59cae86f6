import "./capacity.css";
import { useRoute } from "../../router.ts";
import { Page, Search, Tabs } from "../../ui/index.ts";
import { Fit } from "./fit.tsx";
import { PoolPage } from "./pool.tsx";
import { Pools } from "./pools.tsx";

/** `/capacity`, `/capacity/fit` and `/capacity/pools/NAME`. */
export function CapacityView() {
  const [kind, name] = useRoute().path;
  if (kind === "pools" && name) return <PoolPage key={name} name={name} />;
  const fitting = kind === "fit";
  return (
    <Page title="Capacity" tools={<Search label={fitting ? "Search nodes" : "Search pools"} />}>
      <Tabs
        label="Capacity"
        tabs={[
          { title: "Pools", href: "/capacity", current: !fitting },
          { title: "Will it fit?", href: "/capacity/fit", current: fitting },
        ]}
      />
      {fitting ? <Fit /> : <Pools />}
    </Page>
  );
}
