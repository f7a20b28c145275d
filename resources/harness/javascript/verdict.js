// Decides whether a problem's test code passes the answer, fails it, or can tell nothing about it.

const DECLARATION = /^(?:export +)?(?:async +)?(?:function\*?|class|const|let|var) +([\w$]+)/gm;
const MOST_DECOY_USES = 10000;
// Node does not list every kind of work in progress, such as hashing, so a quiet moment proves nothing.
const MOST_IDLE_ROUNDS = 1000;

// Throws what a failing test does. Test code that can tell nothing about the answer gives a `fault`.
async function tryTestCode(code, [evaluate, exported], callee) {
  try {
    new vm.Script(`(async () => { ${code}\n})`, { filename: "tests.js" });
  } catch (error) {
    return { fault: "broken", error: explained(error) };
  }
  const source = fs.readFileSync(solutionPath, "utf8");
  const answer = { evaluate, exported, callee, names: subjectsOf(source, evaluate), isAsync: false };
  const isPlain = job.entryPoint && !job.entryPoint.includes(".") && !/^class\b/.test(String(callee));
  const watch = new Watch();
  const apply = (...call) => {
    const result = Reflect.apply(...call);
    if (result instanceof Promise) {
      answer.isAsync = true;
      watch.pending.push(result.catch(() => {}));
    }
    return result;
  };
  const watched = isPlain ? new Proxy(callee, { apply }) : callee;
  await runTestCode(code, answer, watch, (value) => (value === callee ? watched : value));
  const failures = watch.failures.filter((each) => !isTheTestsFault(each));
  if (failures.length) throw failures[0];
  if (watch.failures.length) return { fault: "broken", error: explained(watch.failures[0]).split("\n")[0] };
  if (watch.assertions && watch.unrun()) return watch.unrun();
  if (watch.assertions) report({ event: "held" });
  // Test code may run the answer's file, or read it.
  fs.writeFileSync(solutionPath, "");
  try {
    const found = await worth(code, answer, watch.assertions > 0);
    return found.fault || found.unchecked ? found : (watch.unrun() ?? found);
  } finally {
    fs.writeFileSync(solutionPath, source);
  }
}

function isTheTestsFault(error) {
  return error instanceof Unrunnable || (error?.code === "MODULE_NOT_FOUND" && !/solution\.m?js:\d/.test(error.stack));
}

// Returns the answer's names that the test code is about.
function subjectsOf(source, evaluate) {
  const isFunction = (name) => evaluate(`typeof ${name}`) === "function";
  const declared = () => [...source.matchAll(DECLARATION)].map((each) => each[1]).filter(isFunction);
  return [...new Set(job.entryPoint ? [job.entryPoint.split(".")[0]] : declared())].filter((name) => name !== "assert");
}

// Tries decoys on test code that has raised no objection to the answer.
async function worth(code, answer, hasAsserted) {
  let hasPassedNonsense = false;
  for (const makeResult of [() => undefined, () => 7919.5, () => -7919.5, () => "nonsense", () => [7919.5], pliant]) {
    let uses = 0;
    const use = (value) => {
      if (++uses > MOST_DECOY_USES) throw new Error("a test may loop until it gets what it waits for");
      return value;
    };
    const [watch, result] = [new Watch(), makeResult(use)];
    const decoy = function () {
      return use(answer.isAsync ? Promise.resolve(result) : result);
    };
    await runTestCode(code, answer, watch, (value) => (typeof value === "function" ? decoy : value), true);
    if (watch.objections.length) {
      // A failure that only a wrong result leads to, as in `if (sum === 3) return; throw …`, asserts too.
      const isChecked = hasAsserted || !watch.objections.every((each) => watch.fromAssertions.has(each));
      return isChecked ? {} : { unchecked: true };
    }
    hasPassedNonsense ||= !watch.failures.length;
  }
  return hasAsserted && !hasPassedNonsense ? {} : { fault: "idle" };
}

// Returns a value that survives whatever is done with it, so that the test code gets as far as its assertions.
function pliant(use) {
  const special = { then: undefined, [Symbol.toPrimitive]: () => 7919.5, [Symbol.iterator]: () => [value].values() };
  // It calls back, as forEach would.
  const apply = (_, __, [first]) => (typeof first === "function" && first !== value && first(value), use(value));
  const value = new Proxy(() => {}, { get: (_, key) => use(Object.hasOwn(special, key) ? special[key] : value), apply });
  return value;
}

// `swap` gives what the test code gets in the place of one of the answer's values.
async function runTestCode(code, answer, watch, swap, isQuiet = false) {
  const [assert, watchedOne] = [watchedAssert(watch), watchedProcess(watch)];
  const runner = testRunner(watch, assert);
  const console = {
    ...globalThis.console,
    ...(isQuiet && { log() {}, info() {}, warn() {}, error() {} }),
    // Published suites test with console.assert, which only prints.
    assert: (held, ...words) => assert.ok(held, words.join(" ") || "console.assert failed"),
  };
  const own = (name) => (name === job.entryPoint ? answer.callee : declaredIn(answer, name));
  const modules = { assert, "assert/strict": assert.strict, process: watchedOne, console, test: runner.library };
  Object.assign(modules, { "@jest/globals": runner.library, vitest: runner.library, mocha: runner.library });
  const module = { exports: {} };
  const load = (name) => {
    if (/^\.\/solution(?:\.[cm]?js)?$/.test(name)) return solutionModule(answer, own, swap);
    return modules[name.replace(/^node:/, "")] ?? globalThis.require(name);
  };
  Object.assign(load, globalThis.require, { main: module });
  Object.assign(watch, { require: load, import: async (name) => load(name) });
  const subjects = Object.fromEntries(answer.names.map((name) => [name, swap(own(name))]));
  const candidate = swap(answer.callee);
  const shared = { process: watchedOne, require: load, console: withMembers(globalThis.console, { assert: console.assert }) };
  const global = withMembers(globalThis, shared);
  Object.assign(shared, { global, globalThis: global });
  const given = { ...runner.globals, ...shared, assert, console, module, candidate, ...subjects };
  const body = answer.evaluate(`(async (__watch, ${Object.keys(given)}) => { { ${code}\n} })`);
  await toTheEnd(watch, [
    () => body(watch, ...Object.values(given)),
    runner.finish,
    () => runUncalled(watch, candidate),
    () => watch.exitListeners.forEach((each) => each(watch.exitCode ?? 0)),
  ]);
}

function declaredIn({ evaluate, exported }, name) {
  const isName = typeof name === "string" && /^[\w$]+$/.test(name) && name !== "default";
  return exported?.[name] ?? (isName ? evaluate(`typeof ${name} === "undefined" ? undefined : ${name}`) : undefined);
}

// Returns what `require("./solution")` gives, which is every name of the answer, exported or not.
function solutionModule(answer, own, swap) {
  const whole = typeof answer.exported === "function" ? swap(answer.exported) : {};
  return new Proxy(whole, { get: (_, name) => (name === "prototype" ? whole.prototype : swap(own(name))) });
}

// Runs `check` and the `test…` functions that nothing has called. One that takes arguments may be another's helper.
async function runUncalled(watch, candidate) {
  const tests = Object.entries(watch.tests()).sort(([, one], [, other]) => one.length - other.length);
  for (const [name, test] of tests) {
    if (watch.entered.has(name) || (name === "check" && test.length > 1)) continue;
    if (test.length > (candidate ? 1 : 0)) throw new Unrunnable(`nothing gives ${name} its arguments`);
    watch.returned(await (test.length ? test(candidate) : test()), name);
  }
}

// After each stage, waits for the timers and promises that it leaves behind, since assertions may be in those.
async function toTheEnd(watch, stages) {
  const busy = () => process.getActiveResourcesInfo?.().filter((each) => !/Pipe|TTY/.test(each)).length ?? 0;
  const pause = () => new Promise((resume) => setImmediate(resume));
  const isOver = () => watch.hasExited || watch.failures.length > 0;
  releaseHandles();
  await pause(); // so that each count is taken from within the same kind of callback
  const [busyBefore, exitCodeBefore] = [busy(), process.exitCode];
  // What one run leaves behind must not end the process, so the last listeners stay.
  for (const event of ["uncaughtException", "unhandledRejection"]) process.removeAllListeners(event).on(event, watch.blame);
  let [unsettled, idleRounds] = [0, 0];
  const settle = async () => {
    for (const each of watch.pending.splice(0)) {
      unsettled++;
      each.catch(watch.blame).finally(() => unsettled--);
    }
    await pause();
    const hasWork = watch.pending.length > 0 || busy() > busyBefore;
    idleRounds = unsettled && !hasWork ? idleRounds + 1 : 0;
    if (idleRounds > MOST_IDLE_ROUNDS) watch.blame(new Error("the test code waits for a promise that never settles"));
    return !unsettled && !hasWork;
  };
  for (const stage of stages) {
    if (!isOver()) watch.pending.push((async () => stage())());
    do {
      while (!(await settle()) && !isOver()) await new Promise((resume) => setTimeout(resume, 1));
      if (!isOver()) await emptyEventLoop(isOver);
    } while (watch.pending.length && !isOver());
  }
  const exitCode = watch.exitCode || (process.exitCode !== exitCodeBefore && process.exitCode);
  if (Number(exitCode)) watch.giveUp(`process.exitCode was set to ${exitCode}`);
  process.exitCode = exitCodeBefore;
}
