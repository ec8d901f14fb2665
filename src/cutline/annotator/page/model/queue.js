// Everything that the user asks for is done in the order asked, however long each part takes.

import { announce } from "./state.js";

/** The acts that have not finished, the running one first. */
export const queue = [];

/** An act runs at once if nothing is waiting. Its failure is reported, and the next one goes on. */
export function inOrder(act) {
  if (queue.push(act) === 1) drain();
}

/**
 * For slow work that shows the state of things. A call while `act` runs makes it run once more,
 * and `act` is given a function that tells whether there has been such a call.
 */
export function oneAtATime(act) {
  let [running, stale] = [false, false];
  return async () => {
    stale = true;
    if (running) return;
    running = true;
    try {
      while (stale) {
        stale = false;
        await act(() => stale);
      }
    } finally {
      running = false;
    }
  };
}

async function drain() {
  while (queue.length) {
    try {
      const result = queue[0]();
      if (result instanceof Promise) {
        announce("saving");
        await result;
      }
    } catch (failure) {
      // Nobody waits for the queue, so main.js gets this as an unhandled rejection.
      Promise.reject(failure);
    }
    queue.shift();
  }
  announce("saving");
}
