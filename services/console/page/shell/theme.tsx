import { Store, useStore } from "../store.ts";
import { Icon } from "../ui/index.ts";

const KEY = "paddock.theme";
const NEXT = { system: "light", light: "dark", dark: "system" } as const;
type Theme = keyof typeof NEXT;

const saved = localStorage.getItem(KEY);
const theme = new Store<Theme>(saved === "light" || saved === "dark" ? saved : "system");
document.documentElement.dataset.theme = theme.value;

function choose(next: Theme): void {
  localStorage.setItem(KEY, next);
  document.documentElement.dataset.theme = next;
  theme.set(next);
}

export function ThemeSwitch() {
  const current = useStore(theme);
  const label = `Theme: ${current}. Switch to ${NEXT[current]}`;
  return (
    <button
      class="button quiet"
      aria-label={label}
      title={label}
      onClick={() => choose(NEXT[current])}
    >
      <Icon name={current} />
    </button>
  );
}
