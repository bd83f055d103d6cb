import { useEffect, useState } from "copilot/vendor/preact.js";

/**
 * Loads on mount and when `inputs` change. Old data stays until the new arrives.
 * @template T
 * @param {() => Promise<T>} load @param {unknown[]} [inputs]
 */
export function useLoad(load, inputs = []) {
  const [state, setState] = useState(/** @type {{data?: T, error?: Error}} */ ({}));
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    let current = true;
    load().then(
      (data) => current && setState({ data }),
      (error) => current && setState({ error }),
    );
    return () => {
      current = false;
    };
  }, [...inputs, attempt]);
  return {
    ...state,
    reload: () => setAttempt((count) => count + 1),
    set: (/** @type {T} */ data) => setState({ data }),
  };
}

/** For what a button does: `run(work)` keeps `busy` and `error` up to date. */
export function useAction() {
  const [state, setState] = useState(/** @type {{busy?: boolean, error?: Error}} */ ({}));
  /** @param {() => Promise<unknown>} work */
  async function run(work) {
    setState({ busy: true });
    try {
      await work();
      setState({});
    } catch (error) {
      setState({ error: /** @type {Error} */ (error) });
    }
  }
  return { ...state, run };
}
