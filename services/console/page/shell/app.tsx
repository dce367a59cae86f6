import "./shell.css";
import { useEffect } from "preact/hooks";
import { useQuery } from "../api/index.ts";
import { stayLive } from "../api/live.ts";
import { loadSession, session } from "../api/session.ts";
import { useRoute } from "../router.ts";
import { VIEWS } from "../routes.ts";
import { useStore } from "../store.ts";
import { ActionOutlet } from "../ui/action.tsx";
import { Empty, Failed, Page } from "../ui/index.ts";
import { Boundary } from "./boundary.tsx";
import { Outages } from "./health.tsx";
import { Sidebar } from "./sidebar.tsx";
import { SignIn } from "./sign-in.tsx";

export function App() {
  const known = useStore(session);
  if (!known) return <Starting />;
  return known.caller ? <Console key={known.caller.name} /> : <SignIn refusal={known.refusal} />;
}

function Starting() {
  const { error } = useQuery(loadSession, []);
  return <main>{error && <Failed error={error} />}</main>;
}

function Console() {
  const { view } = useRoute();
  useEffect(stayLive, []);
  const View = VIEWS.find(({ name }) => name === view)?.View ?? NoSuchView;
  return (
    <div class="shell">
      <a class="skip button" href="#view">
        Skip to the view
      </a>
      <Sidebar />
      <main id="view" tabIndex={-1}>
        <Outages />
        <Boundary key={view}>
          <View />
        </Boundary>
        <ActionOutlet />
      </main>
    </div>
  );
}

function NoSuchView() {
  return (
    <Page title="Not found">
      <Empty icon="search" title="There is no such page">
        Start from <a href="/fleet">the fleet</a>.
      </Empty>
    </Page>
  );
}
