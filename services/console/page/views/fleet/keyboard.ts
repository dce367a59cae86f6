/** Lets the arrow keys, Home and End move among the children of a CSS grid. */
export function moveFocus(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const cells = [...event.currentTarget.children];
  const at = cells.findIndex((cell) => cell === event.target);
  const columns = getComputedStyle(event.currentTarget).gridTemplateColumns.split(" ").length;
  const targets: Partial<Record<string, number>> = {
    ArrowLeft: at - 1,
    ArrowRight: at + 1,
    ArrowUp: at - columns,
    ArrowDown: at + columns,
    Home: 0,
    End: cells.length - 1,
  };
  const next = cells[targets[event.key] ?? -1];
  if (!(next instanceof HTMLElement) || event.altKey || event.metaKey) return;
  event.preventDefault();
  next.focus();
}
