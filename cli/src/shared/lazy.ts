type Action = (...args: never[]) => Promise<void>;

/** Makes actions whose code, and the SDK with it, is loaded only when one of them is run. */
export function lazyActions<Actions extends Record<keyof Actions, Action>>(
  load: () => Promise<Actions>,
) {
  return <Name extends keyof Actions>(name: Name) =>
    async (...args: Parameters<Actions[Name]>): Promise<void> => {
      await (await load())[name](...args);
    };
}
