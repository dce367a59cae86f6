import { session, signOut } from "../api/session.ts";
import { token } from "../api/transport.ts";
import { useRoute } from "../router.ts";
import { VIEWS } from "../routes.ts";
import { useStore } from "../store.ts";
import { Icon } from "../ui/index.ts";
import { Services } from "./health.tsx";
import { ThemeSwitch } from "./theme.tsx";

export function Sidebar() {
  const { view } = useRoute();
  const caller = useStore(session)?.caller;
  return (
    <header class="sidebar">
      <a class="brand" href="/fleet">
        <img src="/assets/icon.svg" alt="" width="22" height="22" />
        Paddock
      </a>
      <nav aria-label="Views">
        {VIEWS.map(({ name, title }) => (
          <a key={name} href={`/${name}`} aria-current={name === view ? "page" : undefined}>
            <Icon name={name} />
            {title}
          </a>
        ))}
      </nav>
      <Services />
      <div class="account">
        <span class="truncate" title={[caller?.name, ...(caller?.groups ?? [])].join(", ")}>
          {caller?.name}
        </span>
        {token.get() && (
          <button class="button quiet small" onClick={signOut}>
            Sign out
          </button>
        )}
        <ThemeSwitch />
      </div>
    </header>
  );
}
