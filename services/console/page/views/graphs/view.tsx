import "./graphs.css";
import { useRoute } from "../../router.ts";
import { Card, Page, Search, Tabs } from "../../ui/index.ts";
import { RunPage } from "./run.tsx";
import { Runs } from "./runs.tsx";
import { SetPage, Sets } from "./sets.tsx";

/** `/graphs`, `/graphs/runs/ID`, `/graphs/sets` and `/graphs/sets/NAME`. */
export function GraphsView() {
  const [kind, name] = useRoute().path;
  if (kind === "runs" && name) return <RunPage key={name} id={name} />;
  if (kind === "sets" && name) return <SetPage key={name} name={name} />;
  const ofSets = kind === "sets";
  return (
    <Page title="Graphs" tools={<Search label={ofSets ? "Search sets" : "Search runs"} />}>
      <Tabs
        label="Graphs"
        tabs={[
          { title: "Runs", href: "/graphs", current: !ofSets },
          { title: "Sets", href: "/graphs/sets", current: ofSets },
        ]}
      />
      <Card flush>{ofSets ? <Sets /> : <Runs />}</Card>
    </Page>
  );
}
