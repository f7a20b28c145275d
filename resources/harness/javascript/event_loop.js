// Waits until Node has nothing left to do. It lists only some work in progress, and hashing or compression not at all.

const { createHook } = require("async_hooks");

const keepingAlive = new Set();

// Notes the timers and handles that are made from now on.
function trackHandles() {
  const init = (_, type, __, resource) => void ((type === "Timeout" || type.endsWith("WRAP")) && keepingAlive.add(resource));
  createHook({ init }).enable();
}

// What the answer or an earlier run has left running goes on, but is not waited for.
function releaseHandles() {
  for (const each of keepingAlive) each.unref?.();
  keepingAlive.clear();
}

function emptyEventLoop(isOver) {
  return new Promise((resume) => {
    const finish = () => {
      clearInterval(poll);
      process.off("beforeExit", finish);
      setImmediate(resume);
    };
    const poll = setInterval(() => isOver() && finish(), 5).unref();
    process.on("beforeExit", finish);
  });
}
